package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// project unpacks a small real project and grants nothing but a preset.
func project(t *testing.T, name, preset, program string) *world {
	needProgram(t, program)
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.unpackProject(name)
	w.start("init", "--preset", preset).exits(0)
	return w
}

// rerun splits our own words at spaces.
func (w *world) rerun(code int, reason record.Reason, words string) *document.Record {
	w.Helper()
	return w.attempt(code, reason, strings.Fields("rerun "+words)...)
}

func counts(r *document.Record) string {
	c := r.Tests.Counts
	return fmt.Sprintf("%d passed %d failed %d skipped %d flaky", c.Passed, c.Failed, c.Skipped, c.Flaky)
}

func TestGo(t *testing.T) {
	w := project(t, "go", "go", "go")
	r := w.rerun(0, "", "-- go test ./good")
	assert.Equal(t, "2 passed 0 failed 3 skipped 0 flaky", counts(r))
	assert.Equal(t, []string{"go", "test", "-json", "-count=1", "./good"}, r.Command.ExecutedArgv)
	assert.Regexp(t, `(?m)^ok  \texample/good`, r.Runs[0].Output)
	assert.NotContains(t, r.Runs[0].Output, "Action")

	r = w.rerun(1, record.TestsFailed, "-- go test ./good ./bad")
	assert.Equal(t, record.Masked("example/bad.TestBad"), r.Tests.Cases[0].Name)
	assert.Contains(t, r.Tests.Cases[0].Excerpt, "want 2")
	assert.Nil(t, w.rerun(3, record.NoTests, "-- go test -run None ./good").Evidence)
	w.rerun(3, record.NoTests, "-- go test -run TestAllSkipped ./good")
	w.rerun(3, record.NoTests, "-- go test -run TestAllSkipped/none ./good")
	w.rerun(1, record.BuildFailed, "-- go test ./broken")
	w.rerun(3, record.Incomplete, "-- go test ./quits")
	assert.Nil(t, w.rerun(1, record.TestsFailed, "-- go test ./lies").Evidence, "exit 0 would read as a pass")
	assert.Nil(t, w.rerun(3, record.DependenciesMissing, "--cwd needs -- go test").Evidence)

	r = w.rerun(1, record.FlakyTests, "--repeat 3 -- go test ./flaky")
	assert.Equal(t, []int{2, 1}, []int{r.Tests.Cases[0].Passes, r.Tests.Cases[0].Failures})
	assert.Equal(t, 1, r.Evidence.Payload.ExitCode)
}

func TestGoCacheNeverCountsBehindMake(t *testing.T) {
	w := project(t, "go", "make", "make")
	require.Contains(t, w.sh("make test; make test"), "(cached)")
	r := w.rerun(0, "", "--repeat 2 -- make test")
	assert.Equal(t, 2, r.Tests.Cases[0].Passes)
	w.configure("sandbox = 'off'\nallowed_commands = ['make test']")
	assert.NotContains(t, w.rerun(0, "", "-- make test").Runs[0].Output, "(cached)")
	w.write("Makefile", "export GOFLAGS = -mod=mod\ntest:\n\tgo test ./plain")
	require.Contains(t, w.sh("make test; make test"), "(cached)")
	w.rerun(3, record.Incomplete, "-- make test")
}

func TestPytest(t *testing.T) {
	w := project(t, "python", "pytest", "pytest")
	r := w.rerun(0, "", "-- pytest -q test_good.py")
	assert.Equal(t, "3 passed 0 failed 1 skipped 0 flaky", counts(r))
	assert.Equal(t, &document.TestSummary{Format: "pytest", Passed: 3}, r.Evidence.Payload.TestSummary)
	assert.Contains(t, w.rerun(1, record.TestsFailed, "-- pytest test_bad.py").Tests.Cases[0].Excerpt, "1 != 2")
	w.rerun(3, record.NoTests, "-- pytest test_good.py -k nothing")
	w.rerun(3, record.NoTests, "-- pytest test_good.py -k test_skipped")
	w.rerun(1, record.BuildFailed, "-- pytest test_broken.py")
	w.rerun(3, record.Incomplete, "-- pytest test_quits.py")
	w.rerun(3, record.Incomplete, "-- pytest test_exits.py")
	w.rerun(1, record.FlakyTests, "--repeat 2 -- pytest test_flaky.py")
	if !strings.Contains(w.sh("pytest --help"), "--reruns") {
		lacking(t, "pytest-rerunfailures")
	}
	w.rerun(1, record.FlakyTests, "-- pytest --reruns 2 test_flaky.py")
}

func TestUnittest(t *testing.T) {
	w := project(t, "python", "unittest", "python3")
	r := w.rerun(0, "", "-- python3 -m unittest test_good")
	assert.Equal(t, "3 passed 0 failed 1 skipped 0 flaky", counts(r))
	assert.Len(t, r.Tests.Cases, 4)
	r = w.rerun(1, record.TestsFailed, "-- python3 -m unittest discover -p test_bad.py")
	assert.Equal(t, "1 passed 2 failed 0 skipped 0 flaky", counts(r))
	assert.Contains(t, r.Tests.Cases[0].Excerpt, "1 != 2")
	w.rerun(3, record.NoTests, "-- python3 -m unittest test_good -k nothing")
	w.rerun(1, record.BuildFailed, "-- python3 -m unittest discover -p test_broken.py")
	w.rerun(3, record.Incomplete, "-- python3 -m unittest test_quits")
	w.rerun(1, record.FlakyTests, "--repeat 2 -- python3 -m unittest test_flaky")
}

func TestCargo(t *testing.T) {
	w := project(t, "cargo", "cargo", "cargo")
	for _, flags := range []string{"", "-q", "-- --nocapture --test-threads=1", "-- --show-output"} {
		r := w.rerun(1, record.TestsFailed, "-- cargo test --lib "+flags)
		assert.Equal(t, "1 passed 1 failed 1 skipped 0 flaky", counts(r), flags)
		assert.Equal(t, record.Masked("bad"), r.Tests.Cases[0].Name, flags)
	}
	assert.Equal(t, "2 passed 0 failed 0 skipped 0 flaky", counts(w.rerun(0, "", "-- cargo test good")))
	r := w.rerun(1, record.FlakyTests, "--repeat 2 -- cargo test -q --test api -- --skip quits")
	assert.Equal(t, "1 passed 0 failed 0 skipped 1 flaky", counts(r))
	w.rerun(3, record.NoTests, "-- cargo test nothing")
	w.rerun(3, record.Incomplete, "-- cargo test quits")
	w.write("tests/hangs.rs", "#[test] fn first() {}\n#[test] fn hangs() { loop { std::thread::park(); } }\n")
	suite{command: filesOf("cargo test", "--test %s -- --test-threads=1")}.checkTimeout(w)
	w.write("src/lib.rs", "fn (")
	w.rerun(1, record.BuildFailed, "-- cargo test")
	w.write("Cargo.toml", w.read(w.dir+"/Cargo.toml")+"[dependencies]\nnot-fetched = '1'\n")
	w.write(".cargo/config.toml", "net.retry = 0")
	w.rerun(3, record.DependenciesMissing, "-- cargo test")
}

func TestNodeThroughJUnit(t *testing.T) {
	w := project(t, "node", "npm", "npm")
	r := w.rerun(1, record.TestsFailed, "--junit **/report.xml -- npm test")
	assert.Equal(t, "1 passed 1 failed 1 skipped 0 flaky", counts(r))
	assert.NoFileExists(t, w.dir+"/report.xml")
	assert.Equal(t, "1 passed 1 failed 1 skipped 0 flaky", counts(w.rerun(1, record.TestsFailed, "-- npm test")))
}

func TestReportsThatCannotBeBelieved(t *testing.T) {
	everyTier(t, func(w *world) {
		const green = `<testsuite><testcase name="a"/></testsuite>`
		w.write("old.xml", green)
		junit := func(code int, reason record.Reason, glob, script string) {
			w.Helper()
			w.attempt(code, reason, "rerun", "--junit", glob, "--", "sh", "-c", script)
		}
		junit(0, "", "new.xml", "cat old.xml > new.xml")
		junit(1, record.CommandFailed, "red.xml", "cat old.xml > red.xml; false")
		junit(3, record.Incomplete, "old.xml", "true")
		junit(3, record.Incomplete, "absent.xml", "true")
		junit(3, record.Incomplete, "cut.xml", "head -c 31 old.xml > cut.xml")
		junit(3, record.Incomplete, "fifo*", "mkfifo fifo")
		junit(3, record.Incomplete, "pipe/*.xml", "mkfifo pipe")
		junit(3, record.Incomplete, "link.xml", "ln -s "+w.write(w.top+"/outside.xml", green)+" link.xml")
		junit(5, record.BadReportPath, "**/*/**/*/**", "true")
		junit(5, record.BadReportPath, "../../outside.xml", "true")
	})
}
