package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

func TestGoBehindMake(t *testing.T) {
	w := suiteWorld(t, "go", "go", "make")
	r := w.behindMake(0, "", "go test $(go list ./good ./noisy)")
	assert.Equal(t, "3 passed 0 failed 3 skipped 0 flaky", counts(r))
	for _, recipe := range []string{"go test ./plain ./bad | tee log", "go test -json ./plain ./bad | tee log"} {
		r = w.behindMake(1, record.TestsFailed, recipe)
		assert.Equal(t, "1 passed 1 failed 0 skipped 0 flaky", counts(r))
		assert.Equal(t, record.Masked("example/bad.TestBad"), r.Tests.Cases[0].Name)
		assert.Equal(t, record.Masked("got 1, want 2"), r.Tests.Cases[0].Message)
	}
	w.behindMake(1, record.BuildFailed, "go test ./plain ./broken | tee log")
	w.behindMake(1, record.TestsFailed, "go test ./lies")
	w.behindMake(1, record.FlakyTests, "go test ./flaky || go test ./flaky")
	w.behindMake(3, record.Incomplete, "go test ./plain ./quits")
	w.behindMake(3, record.Incomplete, "go test ./plain ./early")
	w.behindMake(3, record.NoTests, "go test ./early")
	w.behindMake(3, record.NoTests, "go test -run None ./plain")

	w.write("Makefile", "GOFLAGS ?=\ntest:\n\tgo list $(GOFLAGS) ./plain\n\tgo test $(GOFLAGS) ./plain")
	assert.Equal(t, "1 passed 0 failed 0 skipped 0 flaky", counts(w.rerun(0, "", "-- make test")))
	w.write("Makefile", "GOENV ?= CGO_ENABLED=0\ntest:\n\t$(GOENV) go test -count=1 ./plain")
	w.rerun(0, "", "-- make test")
	w.write("Makefile", "export GOFLAGS = -count=1\ntest:\n\tgo test ./plain")
	assert.Equal(t, record.BasisExitCode, w.rerun(0, "", "-- make test").Basis)
}

func TestAMakeThatHasNothingToDoIsNoPass(t *testing.T) {
	w := suiteWorld(t, "go", "make")
	w.write("test/data", "")
	w.write("Makefile", "test:\n\tfalse")
	assert.Contains(t, w.rerun(3, record.NoTests, "-- make test").Hint, ".PHONY")
	w.rerun(3, record.NoTests, "-- make test -s")
	assert.Equal(t, record.BasisExitCode, w.behindMake(0, "", "true").Basis)
	w.rerun(3, record.UsageError, "-- make check")
}

func TestGoSaysWhyItFailed(t *testing.T) {
	w := suiteWorld(t, "go", "go", "make")
	w.rerun(3, record.Incomplete, "-- go test ./plain ./early")
	w.rerun(3, record.DependenciesMissing, "--cwd old -- go test")
	w.rerun(3, record.UsageError, "-- go test ./absent")
	w.write("Makefile", "test:\n\tgo test ./panics\ncheck:\n\tgo test ./odd")
	for _, command := range []string{"go test ./panics", "make test"} {
		r := w.rerun(1, record.TestsFailed, "-- "+command)
		assert.Contains(t, r.Message, "other tests did not run")
		assert.Contains(t, r.Tests.Cases[0].Message, "panic: out of range")
		assert.Equal(t, record.Masked("panics/a_test.go:5"), r.Tests.Cases[0].Place)
	}
	for _, command := range []string{"go test ./odd", "make check"} {
		assert.Equal(t, "2 passed 2 failed 0 skipped 0 flaky", counts(w.rerun(1, record.TestsFailed, "-- "+command)))
		r := w.rerun(1, record.TestsFailed, "--failed last")
		assert.Equal(t, "0 passed 2 failed 0 skipped 0 flaky", counts(r))
	}
	typed := string(w.rerun(1, record.TestsFailed, "-- go test ./odd").Tests.Cases[0].RerunArgs[0])
	assert.Equal(t, 2, w.rerun(1, record.TestsFailed, "-- go test example/odd "+typed).Tests.Total())
}

func TestATimeoutHasGosStacks(t *testing.T) {
	w := suiteWorld(t, "go", "go", "make")
	w.write("Makefile", "test:\n\tgo test ./hangs")
	for _, command := range []string{"go test ./hangs", "make test"} {
		r := suite{command: func(...string) string { return command }}.checkTimeout(w)
		assert.Regexp(t, `(?s)goroutine \d+.*hangs.TestHangs`, r.Runs[0].Output)
	}
}

func TestRepeatsSideBySideDoNotShareAPort(t *testing.T) {
	w := suiteWorld(t, "go", "go")
	r := w.rerun(0, "", "--repeat 4 --jobs 4 -- go test ./port")
	assert.Equal(t, 4, r.Tests.Cases[0].Passes)
	assert.NotContains(t, r.Message, "in turn")
	w.grantPresets("sandbox = 'off'")
	assert.Contains(t, w.rerun(0, "", "--repeat 2 --jobs 2 -- go test ./plain").Message, "ran in turn")
}

func TestVariablesAreNamedAndCanBeGiven(t *testing.T) {
	w := suiteWorld(t, "go", "go")
	w.env = append(w.env, "GOFLAGS=-run=None")
	run := w.start("rerun", "--", "go", "test", "./plain")
	assert.Equal(t, []string{"GOFLAGS"}, run.record(0, "").Command.DroppedEnv)
	assert.Contains(t, run.stderr.String(), "GOFLAGS")

	w.configure("[[acquisition_exec.rule]]\nreason = 'r'\nargv = ['go', 'test', './wants']\nenv = { X = '1' }")
	w.rerun(0, "", "-- go test ./wants")

	w.configure("")
	hint := w.rerun(5, record.PolicyRefused, "-- env X=1 go test ./wants").Hint
	w.sh(lastLine(hint))
	assert.Equal(t, 1, w.rerun(0, "", "-- env X=1 go test ./wants").Tests.Passed)
}

func TestPythonBehindMake(t *testing.T) {
	w := suiteWorld(t, "python", "pytest", "python3", "make")
	// A PYTHONPATH of the recipe's own hides our plugin, and then the output is read.
	for _, pytest := range []string{"pytest", "PYTHONPATH=. pytest", "PYTHONPATH=. pytest -q", "pytest -n 2"} {
		r := w.behindMake(1, record.TestsFailed, pytest+" test_good.py test_odd.py | tee log")
		assert.Equal(t, "5 passed 1 failed 1 skipped 0 flaky", counts(r), pytest)
		assert.Equal(t, record.Masked("test_odd.test_odd[-p x ../y //z]"), r.Tests.Cases[0].Name, pytest)
		assert.Len(t, r.Tests.Cases[0].RerunArgs, 1)
		assert.Equal(t, record.Masked("test_odd.py:5"), r.Tests.Cases[0].Place, pytest)
	}
	for _, pytest := range []string{"pytest", "PYTHONPATH=. pytest"} {
		w.behindMake(0, "", pytest+" -s test_odd.py::test_quotes | cat")
		w.behindMake(1, record.FlakyTests, pytest+" --reruns 2 test_flaky.py")
		w.behindMake(3, record.Incomplete, pytest+" test_good.py; "+pytest+" test_quits.py")
		w.behindMake(3, record.NoTests, pytest+" -k nothing test_good.py")
		w.behindMake(3, record.DependenciesMissing, pytest+" test_needs.py")
		w.behindMake(3, record.UsageError, pytest+" --no-such-flag")
	}
	const unittest = "python3 -m unittest "
	assert.Len(t, w.behindMake(0, "", unittest+"test_good").Tests.Cases, 4)
	for _, prefix := range []string{"PYTHONPATH=. ", ""} {
		r := w.behindMake(1, record.TestsFailed, prefix+unittest+"test_bad || true")
		assert.Equal(t, "1 passed 2 failed 0 skipped 0 flaky", counts(r))
	}
	assert.Equal(t, "0 passed 2 failed 0 skipped 0 flaky", counts(w.rerun(1, record.TestsFailed, "--failed last")))
	w.behindMake(3, record.Incomplete, unittest+"test_quits")
}

func TestAMakefilesDefaultOutranksAHook(t *testing.T) {
	w := suiteWorld(t, "python", "pytest", "make")
	w.write("src/mine.py", "")
	w.write("test_mine.py", "import mine\ndef test_a(): pass\n")
	w.write("test_plain.py", "def test_a(): pass\n")
	w.write("paths.mk", "export PYTHONPATH += src\n")
	for _, makefile := range []string{
		"export PYTHONPATH ?= src\ntest:\n\tpytest test_mine.py",
		"include paths.mk\ntest:\n\tpytest test_mine.py",
		"test:\n\tPYTHONPATH=$${PYTHONPATH:-src} pytest test_mine.py",
		"export PYTEST_ADDOPTS ?= test_plain.py\ntest:\n\tpytest",
	} {
		w.write("Makefile", makefile)
		assert.Equal(t, "1 passed 0 failed 0 skipped 0 flaky", counts(w.rerun(0, "", "-- make test")), makefile)
	}
	w.write("Makefile", "export PYTHONPATH ?= src\ntest:\n\tpytest test_mine.py test_odd.py | cat")
	w.rerun(1, record.TestsFailed, "-- make test")
}

func TestPythonSaysWhyItFailed(t *testing.T) {
	w := suiteWorld(t, "python", "pytest", "python3")
	r := w.rerun(1, record.TestsFailed, "-- pytest test_odd.py")
	odd := r.Tests.Cases[0]
	assert.Equal(t, record.Masked("test_odd.py:5"), odd.Place)
	assert.Contains(t, odd.Message, "== 'fine'")
	assert.Equal(t, 1, w.rerun(1, record.TestsFailed, "--failed last").Tests.Total())
	typedBack := w.attempt(1, record.TestsFailed, "rerun", "--", "pytest", string(odd.RerunArgs[0]))
	assert.Equal(t, 1, typedBack.Tests.Total())
	w.rerun(3, record.UsageError, "-- pytest absent.py")
	w.rerun(1, record.BuildFailed, "-- pytest test_broken.py")
	w.rerun(5, record.BadSelection, "--failed last")

	r = w.rerun(1, record.TestsFailed, "-- python3 -m unittest test_bad")
	assert.Equal(t, record.Masked("test_bad.py:5"), r.Tests.Cases[0].Place)
	assert.Equal(t, record.Masked("AssertionError: 1 != 2"), r.Tests.Cases[0].Message)
	assert.Equal(t, 2, w.rerun(1, record.TestsFailed, "--failed last").Tests.Total())

	for _, runner := range []string{"pytest", "python3 -m unittest"} {
		r = w.rerun(3, record.DependenciesMissing, "-- "+runner+" test_needs.py")
		assert.Contains(t, r.Message, "never_installed")
		suite{command: filesOf(runner, "test_%s.py")}.checkTimeout(w)
	}
}

func TestPythonsOwnWrappers(t *testing.T) {
	w := suiteWorld(t, "python", "uv", "poetry", "tox", "pytest")
	w.write("pyproject.toml", "[project]\nname = 'example'\nversion = '1'\nrequires-python = '>=3.8'\n"+
		"[tool.uv]\npackage = false\n[tool.poetry]\nname = 'example'\nversion = '1'\ndescription = ''\nauthors = []\n")
	w.write("poetry.toml", "[virtualenvs]\ncreate = false\n")
	w.write("tox.ini", "[tox]\nenv_list = py\nno_package = true\n"+
		"[testenv]\nallowlist_externals = pytest\nignore_outcome = true\ncommands = pytest test_good.py test_odd.py\n")
	w.write("uv.lock", "version = 1\nrequires-python = '>=3.8'\n"+
		"[[package]]\nname = 'example'\nversion = '1'\nsource = { virtual = '.' }\n")
	const files = " pytest test_good.py test_odd.py"
	for _, command := range []string{"uv run --frozen" + files, "poetry run" + files, "tox"} {
		r := w.rerun(1, record.TestsFailed, "-- "+command)
		assert.Equal(t, "5 passed 1 failed 1 skipped 0 flaky", counts(r), command)
		assert.GreaterOrEqual(t, len(r.Tests.Cases), 6, command)
	}
}

func TestCargoBehindWrappers(t *testing.T) {
	w := suiteWorld(t, "cargo", "cargo", "make")
	r := w.behindMake(1, record.TestsFailed, "cargo test --lib | tee log")
	assert.Equal(t, "1 passed 1 failed 1 skipped 0 flaky", counts(r))
	w.rerun(5, record.BadSelection, "--failed last")
	w.behindMake(3, record.Incomplete, "cargo test good; cargo test quits")

	w.configure("allowed_commands = ['cargo --color never test']")
	bad := w.rerun(1, record.TestsFailed, "-- cargo --color never test --lib").Tests.Cases[0]
	assert.Equal(t, record.Masked("src/lib.rs:5"), bad.Place)
	assert.Contains(t, bad.Message, "left: 1 right: 2")
	assert.Equal(t, 1, w.rerun(1, record.TestsFailed, "--failed last").Tests.Total())
}

func TestHooksReportInEveryTier(t *testing.T) {
	needProgram(t, "pytest")
	everyTier(t, func(w *world) {
		w.write("test_a.py", "def test_bad():\n    assert 1 == 2\n")
		r := w.attempt(1, record.TestsFailed, "rerun", "--repeat", "2", "--", "sh", "-c", "pytest || true")
		require.Len(w, r.Tests.Cases, 1)
		assert.Equal(w, record.Masked("test_a.py"), r.Tests.Cases[0].Suite)
		assert.Equal(w, record.Masked("test_a.py:2"), r.Tests.Cases[0].Place)
	})
}

func TestGradlesInitScriptGoesOnlyInAPrivateHome(t *testing.T) {
	everyTier(t, func(w *world) {
		r := w.attempt(0, "", "rerun", "--", "sh", "-c", "ls ~/.gradle/init.d/*.gradle || echo absent")
		isPrivate := r.Runs[0].Sandbox.Tier != record.Process
		assert.Equal(w, isPrivate, !strings.Contains(string(r.Runs[0].Output), "absent"))
		assert.NoDirExists(w, w.home+"/.gradle")
	})
}

func TestAReportThatIsStillBeingWrittenGetsAGrace(t *testing.T) {
	everyTier(t, func(w *world) {
		const script = `(printf '<testsuite>'; sleep 0.5; printf '<testcase name="a"/></testsuite>') > late.xml &`
		assert.Equal(w, 1, w.attempt(0, "", "rerun", "--junit", "late.xml", "--", "sh", "-c", script).Tests.Passed)
	})
}

func TestAReportFromAPrepareStepIsNoResult(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.write("green", `<testsuite><testcase name="a"/></testsuite>`)
	w.configure(shellRule + "[[acquisition_exec.rule.prepare]]\nargv = ['cp', 'green', 'report.xml']")
	w.rerun(3, record.Incomplete, "--junit report.xml -- sh -c true")
}
