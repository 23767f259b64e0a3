package tests

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/ledger/history"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func (w *world) allowReports() { w.configure("sandbox = 'off'\n" + shellRule) }

// reportArgs is a rerun of the tests login, logout and signup, of which the named ones fail.
func reportArgs(failing ...string) []string {
	report := "<testsuite>"
	for _, name := range []string{"login", "logout", "signup"} {
		report += fmt.Sprintf("<testcase name=%q>", name)
		if slices.Contains(failing, name) {
			report += "<failure/>"
		}
		report += "</testcase>"
	}
	script := "echo '" + report + "</testsuite>' > report.xml"
	return []string{"rerun", "--junit", "report.xml", "--", "sh", "-c", script}
}

func (w *world) reports(code int, reason record.Reason, failing ...string) *document.Record {
	w.Helper()
	return w.attempt(code, reason, reportArgs(failing...)...)
}

func TestHistoryOfACheckout(t *testing.T) {
	w := parallelWorld(t)
	w.env = append(w.env, "NO_COLOR=1")
	w.allowReports()
	assert.Empty(t, logJSON[[]history.Test](w, "tests"))
	w.sh("git init -q; echo report.xml > .gitignore; git add .; git commit -qm one")
	first := w.reports(0, "")
	w.reports(1, record.TestsFailed, "login")
	w.sh("git commit -q --allow-empty -m two")

	summary := w.terminal(reportArgs("login", "logout")...).shows(1)
	assert.Regexp(t, `login.*failed 1 of the last 2`, summary)
	assert.Regexp(t, `logout.*new`, summary)
	assert.Regexp(t, `login.*failed 1 of the last 2`, w.sh("fornax-acquire-exec log show last --format text"))

	head := record.Commit(w.sh("git rev-parse HEAD"))
	tests := logJSON[[]history.Test](w, "tests", "^log")
	require.Len(t, tests, 2)
	assert.EqualValues(t, 2, tests[0].Failures)
	assert.Equal(t, head, tests[0].LastFailedCommit)
	assert.Equal(t, first.Commit(), tests[0].FlakyCommit)
	assert.False(t, tests[1].Flaky, "logout passed and failed, but on different commits")
	assert.Regexp(t, `1 +2 +[-\d]+ [:\d]+ +`+head[:7]+` +`+first.Commit()[:7]+` +login`,
		w.terminal("log", "tests").shows(0))
	w.start("log", "tests", "test[").exits(2)

	type row struct {
		Checkout string
		Commit   record.Commit
		Tests    record.Counts
	}
	atHead := logJSON[[]row](w, "list", "--commit", "HEAD")
	assert.Equal(t, []row{{w.dir, head, record.Counts{Passed: 1, Failed: 2}}}, atHead)
	assert.Len(t, logJSON[[]row](w, "list", "--commit", "HEAD~1"), 2)
	assert.Regexp(t, `fail +1/3 +my repo,v1:é +`+head[:7], w.terminal("log", "list").shows(0))
	w.start("log", "list", "--commit", "no-such-branch").exits(2)

	here := w.dir
	w.sh("mkdir inner ../other")
	w.dir = w.top + "/src/other"
	w.reports(1, record.TestsFailed, "login")
	assert.EqualValues(t, 3, logJSON[[]history.Test](w, "tests", "login")[0].Failures)
	assert.EqualValues(t, 1, logJSON[[]history.Test](w, "tests", "login", "--checkout", ".")[0].Failures)
	assert.EqualValues(t, 2, logJSON[[]history.Test](w, "tests", "login", "--checkout", here+"/inner")[0].Failures)
	w.start("log", "list", "--commit", "HEAD").exits(2)
}

func TestHistoryClaimsNoPassesThatRecordsLeaveOut(t *testing.T) {
	w := parallelWorld(t)
	w.allowReports()
	w.sh(`seq -f '<testcase name="t%g"/>' 2000 > cases
		echo "<testsuite>$(cat cases)<testcase name='late'/></testsuite>" > pass.xml
		echo "<testsuite>$(cat cases)<testcase name='late'><failure/></testcase></testsuite>" > fail.xml`)
	for _, report := range []string{"fail", "pass", "fail"} {
		w.sh("fornax-acquire-exec rerun --junit report.xml -- sh -c 'cp " + report + ".xml report.xml' || true")
	}
	w.start("log", "tests", "late").exits(0) // a summary waits only so long for the index
	assert.Regexp(t, "late.*failed in 1 earlier attempt", w.sh("fornax-acquire-exec log show last --format text"))
}

func TestHistoryTablesKeepNamesAsText(t *testing.T) {
	w := parallelWorld(t)
	w.allowReports()
	w.write("hostile.xml", `<testsuite><testcase name="a&#9;b&#10;c&#x202e;d&#x9b;2J"/></testsuite>`)
	w.attempt(0, "", "rerun", "--junit", "report.xml", "--", "sh", "-c", "cp hostile.xml report.xml")
	assert.Contains(t, w.terminal("log", "tests").shows(0), `a\x09b\x0ac\u202ed\u009b2J`)
}

func TestShowFormats(t *testing.T) {
	w := parallelWorld(t)
	w.allowReports()
	r := w.reports(1, record.TestsFailed, "login")
	assert.Equal(t, r, w.attempt(0, record.TestsFailed, "log", "show", "last", "--format", "json"))
	for format, want := range map[string]string{
		"text":     `(?m)^FAIL: 1 of 3 tests failed`,
		"markdown": `(?m)^#+ .*FAIL`,
		"junit":    `(?s)^<\?xml.*name="login".*<failure`,
	} {
		assert.Regexp(t, want, w.start("log", "show", "last", "--format", format).exits(0).stdout.String())
	}
	w.start("log", "show", "last", "--format", "yaml").exits(2)
	w.start("log", "show", "last", "--format", "junit", "--json").exits(2)
}

func TestAnAttemptTakesAFormat(t *testing.T) {
	w := parallelWorld(t)
	w.allowReports()
	w.reports(1, record.TestsFailed, "login")
	for format, want := range map[string]string{
		"text":     `(?s)^  .*failed +\S*login.*\nFAIL: 1 of 3 tests failed`,
		"markdown": `^## FAIL`,
		"junit":    `(?s)^<\?xml.*name="login".*<failure`,
		"json":     `^\{.*"tests_failed"`,
	} {
		run := w.start(append([]string{"rerun", "--format", format}, reportArgs("login")[1:]...)...).exits(1)
		assert.Regexp(t, want, run.stdout.String())
		assert.Regexp(t, `^  failed +\S*login.*\nFAIL: `, run.stderr.String())
	}
}

func TestShowKeepsTheWholeOutputForVerbose(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	both := w.sh("fornax-acquire-exec rerun --format text -- sh -c 'seq -f line%g. 100; exit 1' 2>&1 || true")
	assert.Equal(t, 1, strings.Count(both, "FAIL: "))
	for _, brief := range []string{both, w.terminal("log", "show", "last").shows(0)} {
		assert.Regexp(t, `(?s)line100\..*FAIL.*not held`, brief)
		assert.NotContains(t, brief, "line1.")
	}
	assert.Contains(t, w.terminal("log", "show", "last", "--verbose").shows(0), "line1.")
}

// Never make testdata/history-v1 again.
func TestHistoryVersion1(t *testing.T) {
	for name, setUp := range map[string]string{
		"a ledger of the first release gains an index": "rm history.db",
		"version 1 of the index still opens":           "true",
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			state := w.fornax + "/acquire-exec"
			require.NoError(t, os.CopyFS(state, os.DirFS("testdata/history-v1")))
			w.sh("cd ~/.fornax/acquire-exec; chmod -R go= .; " + setUp)
			assert.JSONEq(t, w.read(state+"/tests.json"), w.sh("fornax-acquire-exec log tests"))
			assert.JSONEq(t, w.read(state+"/tests.json"), w.sh("fornax-acquire-exec log tests --checkout /srv/src/api"))
			assert.FileExists(t, state+"/history.db")
			assert.True(t, w.read("testdata/history-v1/ledger.db") == w.read(state+"/ledger.db"), "the ledger changed")

			w.allowReports()
			w.reports(0, "")
			assert.Len(t, logJSON[[]history.Test](w, "tests"), 5)
			assert.EqualValues(t, 10, w.chain().Entries)
		})
	}
}

// copyAttempt adds n results like r to the ledger, and leaves the index as it is.
func (w *world) copyAttempt(r *document.Record, n int) {
	key, err := attest.LoadKey(home.Dir(w.fornax).DefaultKey())
	require.NoError(w, err)
	l, err := ledger.Create(home.Dir(w.fornax))
	require.NoError(w, err)
	defer l.Close()
	for range n {
		r.ID = record.NewID()
		require.NoError(w, l.Conclude(r, key))
	}
}

func TestKilledDuringTheMigration(t *testing.T) {
	const attempts = 2500 // more than one transaction takes in
	w := newWorld(t)
	w.allowReports()
	w.copyAttempt(w.reports(1, record.TestsFailed, "login"), attempts-1)
	chain := w.chain()
	began := time.Now()
	want := w.sh("fornax-acquire-exec log tests")
	span := time.Since(began)
	var tests []history.Test
	require.NoError(t, json.Unmarshal([]byte(want), &tests))
	require.EqualValues(t, attempts, tests[0].Failures)

	random := rand.New(rand.NewPCG(5, 6))
	for range 8 {
		require.NoError(t, os.Remove(history.Path(home.Dir(w.fornax))))
		for range 3 {
			victim := w.start("log", "tests")
			time.Sleep(time.Duration(random.Int64N(int64(span / 2))))
			_ = victim.Process.Kill()
			_ = victim.Wait()
		}
		rival := w.start("log", "tests")
		require.Equal(t, want, w.sh("fornax-acquire-exec log tests"))
		require.Equal(t, want+"\n", rival.exits(0).stdout.String())
	}
	assert.Equal(t, chain, w.chain())
}

func TestRerunsKeepTheIndexNearTheLedgersEnd(t *testing.T) {
	w := parallelWorld(t)
	w.allowReports()
	w.copyAttempt(w.reports(0, ""), 100)
	index := history.Path(home.Dir(w.fornax))
	assert.NoFileExists(t, index)
	w.reports(0, "")
	assert.FileExists(t, index)
}
