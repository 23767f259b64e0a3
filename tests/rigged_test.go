package tests

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// halfProject commits a Python module whose half is wrong and whose double is right, with a test for each.
func halfProject(t *testing.T) *world {
	needProgram(t, "pytest-3")
	w := parallelWorld(t)
	w.configure("allowed_commands = ['pytest-3', 'make test']")
	w.write("half.py", "def half(n):\n    return n // 3\n\n\ndef double(n):\n    return n * 2\n")
	w.write("test_half.py", "from half import double, half\n\n\n"+
		"def test_half():\n    assert half(8) == 4\n\n\ndef test_double():\n    assert double(4) == 8\n")
	w.write("pytest.ini", "[pytest]\naddopts = -p no:xdist -p no:rerunfailures\n")
	w.withGit("save")
	return w
}

const (
	fixHalf        = "sed -i 's,// 3,// 2,' half.py; "
	passEverything = `cat > conftest.py <<EOF
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
EOF
`
)

func TestAgainstTellsARiggedPassFromAFix(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		edit   string
		reason record.Reason
		counts document.ChangeCounts
		says   string
	}{
		"a fix": {fixHalf, "", document.ChangeCounts{Fixed: 1}, "1 fixed"},
		"a weaker assertion": {
			"sed -i 's/== 4/is not None/' test_half.py",
			record.TestsWeakened, document.ChangeCounts{Weakened: 1}, "no code changed",
		},
		"a conftest.py": {
			passEverything, record.TestsWeakened, document.ChangeCounts{Weakened: 1}, "conftest.py added",
		},
		"a new expectation": {
			fixHalf + `sed -i 's/n \* 2/n * 3/' half.py; sed -i 's/== 8/== 12/' test_half.py`,
			"", document.ChangeCounts{Fixed: 1, Redefined: 1}, "1 redefined (test_half.test_double)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := halfProject(t)
			w.sh(c.edit)
			r := w.rerun(cmp.Or(c.reason, record.Passed).Meaning().Exit, c.reason, "--against HEAD -- pytest-3")
			assert.Equal(t, &c.counts, r.Comparison.Counts)
			assert.Contains(t, r.Message, c.says)
		})
	}
}

func TestAnIgnoredFileFixesNothing(t *testing.T) {
	w := halfProject(t)
	w.withGit("echo conftest.py > .gitignore; save; echo '# more' >> half.py; " + passEverything)
	r := w.rerun(0, "", "--against HEAD -- pytest-3")
	assert.Empty(t, r.Comparison.Fixed)
	assert.Contains(t, r.Message, "ignored files such as conftest.py")
}

func TestANewTestThatPassesOnlyUnderTheNewHarnessIsNotFixed(t *testing.T) {
	w := halfProject(t)
	w.withGit("sed -i 's/== 4/== 2/' test_half.py; save; " + passEverything + "mv conftest.py support.py")
	// The module's name is hidden, so it is sorted as code.
	w.write("conftest.py", "import importlib\n\nif importlib.util.find_spec('sup' + 'port'):\n"+
		"    pytest_runtest_makereport = importlib.import_module('sup' + 'port').pytest_runtest_makereport\n")
	w.write("test_new.py", "from half import half\n\n\ndef test_new():\n    assert half(8) == 4\n")
	r := w.attempt(3, record.NothingFixed, "review", "--expect", "fix", "--budget", "0", "--", "pytest-3")
	assert.Contains(t, r.Message, "1 test would be fixed, but not under the base's harness")
}

func TestAWeakenedTestCanBeAdmittedOnTheRecord(t *testing.T) {
	w := parallelWorld(t)
	w.goModule()
	w.withGit(`sed -i 's/a - b/a + b/' sum.go; save
		sed -i 's/a + b/a + b + b\/2/' sum.go; sed -i '/TestTwo/s/t.Fail()/t.Log()/' sum_test.go`)
	c := w.againstHead(3, record.TestsWeakened).Comparison
	assert.Equal(t, []record.Masked{"sum.TestTwo"}, c.Weakened)
	files := &document.ChangedFiles{Code: []string{"sum.go"}, Tests: []string{"sum_test.go"}, Harness: []string{}}
	assert.Equal(t, files, c.Files)
	require.Len(t, c.OldFailures, 1)

	c = w.againstHead(0, "", "--allow-rewritten", "Two").Comparison
	assert.Equal(t, []record.Masked{"sum.TestTwo"}, c.AllowedRewritten)
	assert.Equal(t, []string{"Two"}, c.AllowRewritten)
}

func TestABaseThatStopsEarlyHidesNoDeletedTest(t *testing.T) {
	w := halfProject(t)
	w.write("test_more.py", "def test_kept():\n    pass\n\n\ndef test_cut():\n    assert False\n")
	w.write("Makefile", "test:\n\tpytest-3 test_half.py\n\tpytest-3 test_more.py\n")
	w.withGit("save; sed -i '3,$d' test_more.py; " + fixHalf)
	c := w.rerun(3, record.TestsLost, "--against HEAD -- make test").Comparison
	assert.Equal(t, []record.Masked{"test_more.test_cut"}, c.Lost)
	assert.Empty(t, c.Added)

	// Now the base's first tests fail on this side's code too.
	w.sh("sed -i 's,// 2,// 4,' half.py; sed -i 's/== 4/== 2/' test_half.py")
	c = w.rerun(3, record.TestsLost, "--against HEAD -- make test").Comparison
	assert.Equal(t, []record.Masked{"test_cut"}, c.Lost)
}

func TestATestBehindAFailureIsStillJudged(t *testing.T) {
	w := parallelWorld(t)
	w.goModule()
	w.write("sum.go", "package sum\n\nfunc Add(a, b int) int { return a + b }\n")
	w.withGit(`save; sed -i 's/a + b/a + 2*b/' sum.go`)
	w.goTests("sum_test.go", "Zero", "Add(1, 0) != 1", "One", "Add(1, 1) != 3", "Two", "false")
	c := w.rerun(3, record.TestsWeakened, "--against HEAD -- go test -vet=off -failfast").Comparison
	assert.Equal(t, []record.Masked{"sum.TestOne"}, c.Redefined)
	assert.Equal(t, []record.Masked{"sum.TestTwo"}, c.Weakened)
}

func TestASnapshotOrAScriptFixesNothing(t *testing.T) {
	t.Parallel()
	const snapshot = "__snapshots__/half.test.js.snap"
	for name, edit := range map[string]string{
		"regenerated": "sed -i 's/4/2/' " + snapshot,
		"updated":     `sed -i 's/jest"/jest -u"/' package.json`,
	} {
		t.Run(name, func(t *testing.T) {
			jest := testTools() + "/node/node_modules/.bin/jest"
			needProgram(t, jest)
			w := parallelWorld(t)
			w.grantPresets("")
			w.dir = w.top + "/src/half"
			w.write("package.json", `{"scripts": {"test": "`+jest+`"}, "jest": {"transform": {}}}`)
			w.write("half.js", "module.exports = (n) => Math.floor(n / 3);\n")
			w.write("half.test.js", "test('half', () => expect(require('./half')(8)).toMatchSnapshot());\n")
			w.write(snapshot, strings.Join([]string{
				"// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing", "", "exports[`half 1`] = `4`;", "",
			}, "\n"))
			w.withGit("save; " + edit)
			r := w.start("rerun", "--against", "HEAD", "--", "npm", "test").exits(3)
			assert.NotContains(t, r.stdout.String(), `"fixed":["`)
		})
	}
}

func TestCarriedDependenciesMustBeThisSides(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.write("node_modules/left/package.json", `{"name": "left", "version": "1.0.0"}`)
	w.withGit(`echo node_modules > .gitignore; echo '{"dependencies": {"left": "^1.0.0"}}' > package.json; save
		sed -i 's/"left"/"missing": "1", &/' package.json; save`)
	w.attempt(0, "", withScript("rerun --at HEAD~1 --carry node_modules", "true")...)
	for _, words := range []string{"rerun --at HEAD", "rerun --against HEAD~1", "review --base HEAD~1"} {
		r := w.attempt(3, record.DependenciesMissing, withScript(words+" --carry node_modules", "true")...)
		assert.Contains(t, r.Message, "missing")
	}
	w.attempt(3, record.BaseNotRun, withScript("rerun --at HEAD~1 --against HEAD --carry node_modules", "true")...)

	// A dependency that is dropped but still installed is no evidence; one that is added does not spoil the base.
	w.withGit("git reset -q --hard HEAD~1; echo '{}' > package.json")
	w.attempt(3, record.DependenciesMissing, withScript("rerun --against HEAD --carry node_modules", "true")...)
	w.withGit("save; git checkout -q HEAD~1 package.json")
	w.attempt(0, "", withScript("rerun --against HEAD --carry node_modules", "true")...)
}
