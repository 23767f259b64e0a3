package results

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
	"fornax-acquire-exec/internal/toolchain"
)

const secret = "made-up-secret"

// A trial is a run that is given its output and files by a test.
type trial struct {
	*Run
	t                testing.TB
	recorded, screen bytes.Buffer
	ending           Ending
}

var redactor = redact.New([]string{"TOKEN=" + secret})

func newTally() *Tally { return NewTally(redactor) }

// begin splits our own command at spaces.
func begin(t testing.TB, tally *Tally, command string) *trial {
	tr := &trial{t: t}
	root, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { root.Close() })
	tr.ending = Ending{Context: context.Background(), Tree: Checkout{Root: root, Dir: "."}}
	c := toolchain.Command{Argv: strings.Split(command, " "), Reports: t.TempDir()}
	tr.Run, err = tally.Begin(c, Output{Record: &tr.recorded, Screen: &tr.screen})
	require.NoError(t, err)
	return tr
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

func (tr *trial) prints(text string) *trial {
	_, err := io.WriteString(tr, text)
	require.NoError(tr.t, err)
	return tr
}

func (tr *trial) leaves(name, text string) *trial {
	require.NoError(tr.t, writeFile(filepath.Join(tr.ending.Tree.Root.Name(), name), text))
	return tr
}

func (tr *trial) journals(text string) *trial {
	require.NoError(tr.t, os.WriteFile(filepath.Join(tr.command.Reports, toolchain.JournalName), []byte(text), 0o600))
	return tr
}

func (tr *trial) exits(code int) record.Result {
	require.NoError(tr.t, tr.Close())
	tr.ending.Run = record.Run{ExitCode: &code, Output: record.Masked(tr.recorded.String())}
	return tr.Finish(tr.ending)
}

func (tr *trial) tallied() record.Counts {
	if tests := tr.tally.Tests(); tests != nil {
		return tests.Counts
	}
	return record.Counts{}
}

const (
	goPasses    = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tp\t0.1s\n"
	goFails     = "=== RUN   TestA\n    a_test.go:3: no\n--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tp\t0.1s\nFAIL\n"
	cargoPasses = "running 1 test\ntest a ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored;\n"
	cargoFails  = "running 1 test\ntest b ... FAILED\n\ntest result: FAILED. 0 passed; 1 failed; 0 ignored;\n"
	tapFails    = "1..1\nnot ok 1 - c\n"
	pytestFails = "=== test session starts ===\n=== short test summary info ===\nFAILED a.py::test_d - no\n" +
		"=== 1 failed in 0.1s ===\n"
	unittestFails = "F\n" + unittestRule + "\nFAIL: test_e (m.C)\nAssertionError\nRan 1 test in 0.1s\n\nFAILED\n"
	ctestFails    = "Test project /b\n    Start 1: f\n1/1 Test #1: f ....***Failed    0.00 sec\n0% tests passed\n"
)

const (
	pytestBegins    = "=== test session starts ===\n"
	ctestBegins     = "Test project /b\n"
	ctestPasses     = "1/2 Test #1: a ....   Passed    0.00 sec\n"
	mavenClassFails = "[ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0 <<< FAILURE! - in a.BTest\n"
	mavenSucceeds   = "[INFO] BUILD SUCCESS\n"
)

var failuresOfEveryRunner = []string{goFails, cargoFails, tapFails, pytestFails, unittestFails, ctestFails}

// wrapperOutputs are what a wrapper that exits 0 prints, and what that comes to.
var wrapperOutputs = []struct {
	about, output string
	reason        record.Reason
	counts        record.Counts
}{
	{
		"chatter", "ok 1\nrunning late\ntest it\n==== x ====\nRan away\nt/a\n{\"Time\":1}\n",
		record.Passed, record.Counts{},
	},
	{"two runners", goPasses + "noise\n" + cargoPasses, record.Passed, record.Counts{Passed: 2}},
	{"all fail", strings.Join(failuresOfEveryRunner, ""), record.TestsFailed, record.Counts{Failed: 6}},
	{"colours", "\x1b[31mnot ok 1 - a\x1b[0m\r\n1..1\r\n", record.TestsFailed, record.Counts{Failed: 1}},
	{"a retry by the shell", goFails + goPasses, record.FlakyTests, record.Counts{Flaky: 1}},
	{"a retry of TAP", tapFails + "1..1\nok 1 - c\n", record.FlakyTests, record.Counts{Flaky: 1}},
	{"TAP's namesakes", "1..1\nok 1 - c\n" + tapFails, record.TestsFailed, record.Counts{Passed: 1, Failed: 1}},
	{"TAP with no names", "1..2\nok\nok\n", record.Passed, record.Counts{Passed: 2}},
	{"TAP's todo", "1..1\nnot ok 1 # TODO later\n", record.NoTests, record.Counts{Skipped: 1}},
	{"TAP that bails out", "1..1\nok 1\nBail out! no\n", record.Incomplete, record.Counts{Passed: 1}},
	{"TAP with no plan", "ok 1\nok 2\n", record.Incomplete, record.Counts{Passed: 2}},
	{
		"a script's rule after TAP", "1..1\nok 1 - a\n---\n" + cargoFails,
		record.TestsFailed, record.Counts{Passed: 1, Failed: 1},
	},
	{
		"YAML that never ends", "1..1\nok 1 - a\n  ---\n" + tapFails,
		record.TestsFailed, record.Counts{Passed: 1, Failed: 1},
	},
	{
		"a failure in YAML", "1..1\nok 1 - a\n  ---\n\n  not ok 2\n  ...\n",
		record.Passed, record.Counts{Passed: 1},
	},
	{"a skip that mentions a todo", "1..1\nnot ok 1 # skip the todo\n", record.TestsFailed, record.Counts{Failed: 1}},
	{
		"a todo in the name of a test of bats", "1..1\n" + markPrefix + "bats 1 test_a f\nnot ok 1 finds # TODO\n",
		record.TestsFailed, record.Counts{Failed: 1},
	},
	{
		"a hooked runner whose end is cut off", cargoPasses + markPrefix + "begin\n" + goFails,
		record.Incomplete, record.Counts{Passed: 1},
	},
	{"Maven cut short", cargoPasses + mavenBanner + "\n" + goFails, record.Incomplete, record.Counts{Passed: 1}},
	{
		"a failure that Maven ignores", cargoPasses + mavenBanner + "\n" + mavenClassFails + mavenSucceeds,
		record.Incomplete, record.Counts{Passed: 1},
	},
	{"a whole Maven build", mavenBanner + "\n" + mavenSucceeds + cargoPasses, record.Passed, record.Counts{Passed: 1}},
	{
		"a failure only in ctest's totals", ctestBegins + ctestPasses + "50% tests passed, 1 tests failed out of 2\n",
		record.Incomplete, record.Counts{Passed: 1},
	},
	{
		"pytest interrupted", pytestBegins + "!!! KeyboardInterrupt !!!\n== 1 passed in 1s ==\n",
		record.Incomplete, record.Counts{Passed: 1},
	},
	{
		"a crash of pytest", pytestBegins + "INTERNALERROR> Traceback\n== 1 passed in 1s ==\n",
		record.Incomplete, record.Counts{Passed: 1},
	},
	{
		"a file that jest could not load", "Test Suites: 1 failed, 2 total\nTests:       1 passed, 1 total\n",
		record.Incomplete, record.Counts{Passed: 1},
	},
	{
		"a file that vitest could not load", " Test Files  1 failed | 1 passed (2)\n      Tests  1 passed (1)\n",
		record.Incomplete, record.Counts{Passed: 1},
	},
	{"go's cache", goPasses + "ok  \tq\t(cached)\n", record.Incomplete, record.Counts{Passed: 1}},
	{"go's cache without -v", "ok  \tq\t(cached)\n", record.Incomplete, record.Counts{}},
	{"a silent package", goPasses + "ok  \tq\t0.1s\n", record.Incomplete, record.Counts{Passed: 1}},
	{"a package that fails by itself", goPasses + "FAIL\tq\t0.1s\n", record.Incomplete, record.Counts{Passed: 1}},
	{"go that is not verbose", "ok  \tq\t0.1s\n?   \tr\t[no test files]\n", record.Passed, record.Counts{}},
	{
		"a failure of go that is not verbose", "--- FAIL: TestA (0.00s)\n    a_test.go:3: no\nFAIL\nFAIL\tp\t0.1s\n",
		record.TestsFailed, record.Counts{Failed: 1},
	},
	{"go with no tests", "?   \tr\t[no test files]\n", record.NoTests, record.Counts{}},
	{"go that does not build", goPasses + "FAIL\tq [build failed]\n", record.BuildFailed, record.Counts{Passed: 1}},
	{
		"an exit in a go test", "=== RUN   TestB\nok  \tq\t0.1s\n" + goPasses,
		record.Incomplete, record.Counts{Passed: 1},
	},
	{"cargo cut short", cargoPasses + "running 2 tests\n", record.Incomplete, record.Counts{Passed: 1}},
	{"pytest cut short", cargoPasses + "=== test session starts ===\n", record.Incomplete, record.Counts{Passed: 1}},
	{
		"a rerun by pytest", "== FAILURES ==\n== 1 passed, 1 rerun in 1s ==\n",
		record.FlakyTests, record.Counts{Passed: 1},
	},
	{"jest's totals", "Tests:       2 skipped, 2 total\n", record.NoTests, record.Counts{Skipped: 2}},
	{"vitest's totals", "      Tests  1 failed (1)\n", record.TestsFailed, record.Counts{Failed: 1}},
	{"mocha's totals", "  0 passing (1ms)\n  10 pending\n", record.NoTests, record.Counts{Skipped: 10}},
	{"node's totals", "ℹ tests 2\nℹ pass 2\nℹ duration_ms 1\n" + cargoPasses, record.Passed, record.Counts{Passed: 3}},
	{"a missing runner", "sh: 1: jest: not found\n", record.DependenciesMissing, record.Counts{}},
	{"an idle make", "make: 'test' is up to date.\n", record.NoTests, record.Counts{}},
	{"an idle make before tests", "make: Nothing to be done for 'all'.\nfine\n", record.Passed, record.Counts{}},
}

func TestAWrappersOutputMeansTheSameHoweverItIsSplit(t *testing.T) {
	for _, c := range wrapperOutputs {
		for _, size := range []int{1, 7, len(c.output)} {
			tr := begin(t, newTally(), "make test")
			for rest := c.output; rest != ""; rest = rest[min(size, len(rest)):] {
				tr.prints(rest[:min(size, len(rest))])
			}
			assert.Equal(t, c.reason, tr.exits(0).Reason, c.about)
			assert.Equal(t, c.counts, tr.tallied(), c.about)
		}
	}
}

func TestATestMayPrintAnotherRunnersFailure(t *testing.T) {
	hosts := map[string]string{
		"go":       strings.Replace(goPasses, "\n", "\n%s", 1),
		"cargo":    strings.Replace(cargoPasses, "\n", "\n%s", 1),
		"unittest": markPrefix + "unittest\ntest_a (m.C) ... \n%sok\nRan 1 test in 0.1s\n\nOK\n",
		"a hook":   markPrefix + "begin\n%s." + markPrefix + "end\n" + cargoPasses,
	}
	own := map[string]string{"cargo": cargoFails, "unittest": unittestFails}
	for name, host := range hosts {
		for _, quoted := range failuresOfEveryRunner {
			if quoted == own[name] {
				continue
			}
			output := fmt.Sprintf(host, strings.ReplaceAll(quoted, "TestA", "TestQ"))
			tr := begin(t, newTally(), "make test").prints(output)
			assert.Equal(t, record.Passed, tr.exits(0).Reason, "%s in %s", quoted, name)
			assert.Equal(t, record.Counts{Passed: 1}, tr.tallied(), "%s in %s", quoted, name)
			assert.NotContains(t, tr.recorded.String(), markPrefix)
		}
	}
}

func TestOutputThatIsNoRunnersPassesUnchanged(t *testing.T) {
	text := "dots..." + strings.Repeat("x", 3*maxLine) + "\n# a comment\n\x00\xff\n" + strings.Repeat("y\n", 9000)
	text += "end"
	tr := begin(t, newTally(), "make test").prints(text[:7])
	assert.Equal(t, "dots...", tr.screen.String(), "progress shows before its line ends")
	_ = tr.prints(text[7:]).exits(0)
	assert.Equal(t, text, tr.recorded.String())
	assert.Equal(t, text, tr.screen.String())
}

func TestTheWholeStreamIsParsed(t *testing.T) {
	tr := begin(t, newTally(), "go test").prints(strings.Repeat("x", 3*maxLine) + "\n" + `{"Action": "fa`)
	assert.Equal(t, record.TestsFailed, tr.prints(`il", "Package": "p", "Test": "T"}`).exits(0).Reason)

	tr = begin(t, newTally(), "make test").prints(strings.Repeat("some noise\n", 1<<20) + tapFails + "more noise\n")
	assert.Equal(t, record.TestsFailed, tr.exits(0).Reason)
}

const (
	jestBegins  = `{"session": "1", "event": "begin", "runner": "jest"}` + "\n"
	sessionEnds = `{"session": "1", "event": "end"}` + "\n"
)

func journaled(status, more string) string {
	return `{"session": "1", "event": "result", "suite": "f", "name": "a", "status": "` + status + `"` + more + "}\n"
}

func TestTheJournal(t *testing.T) {
	const ends = sessionEnds
	passed := journaled("passed", "")
	failed := journaled("failed", "")
	for journal, want := range map[string]record.Reason{
		passed + ends:          record.Passed,
		passed:                 record.Incomplete,
		passed + "{\n" + ends:  record.Incomplete,
		passed + ends + failed: record.FlakyTests,
		passed + ends + "{":    record.Incomplete,
		failed + passed + ends: record.TestsFailed,
		ends:                   record.NoTests,
		failed + journaled("passed", `, "again": true`) + ends: record.FlakyTests,
		passed + journaled("unheard of", "") + ends:            record.Incomplete,
		passed + ends + strings.Repeat("x", 2*maxJournalLine):  record.Incomplete,
	} {
		tr := begin(t, newTally(), "npm test").journals(jestBegins + journal)
		assert.Equal(t, want, tr.exits(0).Reason, "%.300s", journal)
	}
}

func TestTAPAfterNodesHookStillTellsOfAFailure(t *testing.T) {
	journal := strings.Replace(jestBegins, "jest", "node", 1) + journaled("passed", "") + sessionEnds
	for result, want := range map[string]record.Reason{"ok": record.Passed, "not ok": record.Incomplete} {
		tr := begin(t, newTally(), "make test").journals(journal)
		tr.prints("TAP version 13\n# Subtest: a\n" + result + " 1 - a\n1..1\n")
		assert.Equal(t, want, tr.exits(0).Reason, result)
		assert.Equal(t, record.Counts{Passed: 1}, tr.tallied(), result)
	}
}

func TestNothingOfAFailureKeepsASecret(t *testing.T) {
	fields := strings.ReplaceAll(`, "message": "S", "place": "S:1", "text": "S", "selector": "S"`, "S", secret)
	tr := begin(t, newTally(), "npm test").journals(jestBegins + journaled("failed", fields))
	_ = tr.prints(strings.ReplaceAll(strings.Join(failuresOfEveryRunner, ""), "no\n", secret+"\n")).exits(1)
	assert.NotContains(t, fmt.Sprint(tr.tally.Tests()), secret)
}

func TestWhatIsNotTheCodesFailure(t *testing.T) {
	const noModule = "ModuleNotFoundError: No module named 'wanted.part'\n"
	for _, c := range []struct {
		output, file string
		want         record.Reason
	}{
		{noModule, "other.py", record.DependenciesMissing},
		{noModule, "src/wanted/__init__.py", record.CommandFailed},
		{noModule + tapFails, "other.py", record.TestsFailed},
		{"Error: Cannot find module 'wanted'", "other.js", record.DependenciesMissing},
		{"Error: Cannot find module './wanted'", "other.js", record.CommandFailed},
		{"Error: Cannot find module 'src/wanted'", "src/other.js", record.CommandFailed},
		{"cannot load such file -- wanted/part", "lib/other.rb", record.DependenciesMissing},
		{"cannot load such file -- wanted/part", "lib/wanted.rb", record.CommandFailed},
		{"The git source x is not yet checked out. Please run `bundle install`", "Gemfile", record.DependenciesMissing},
		{"usage: go test [build/test flags]", "go.mod", record.UsageError},
		{goPasses + "usage: go test [build/test flags]", "go.mod", record.CommandFailed},
	} {
		result := begin(t, newTally(), "make test").leaves(c.file, "").prints(c.output).exits(2)
		assert.Equal(t, c.want, result.Reason, "%s with %s", c.output, c.file)
	}
}

func TestTheChosenTestsMustRun(t *testing.T) {
	for name, want := range map[record.Masked]record.Reason{"p.TestA": record.Passed, "p.TestGone": record.Incomplete} {
		tr := begin(t, newTally(), "make test")
		tr.command.Only = []record.Case{{Name: name, Runner: toolchain.Go}}
		assert.Equal(t, want, tr.prints(goPasses).exits(0).Reason)
	}
	tr := begin(t, newTally(), "make test")
	tr.command.Only = []record.Case{{Name: "p.TestA", Runner: toolchain.Go}}
	assert.Equal(t, record.Incomplete, tr.exits(0).Reason)
}

func TestRunsThatGoOnAtOnce(t *testing.T) {
	tally := newTally()
	var running sync.WaitGroup
	for _, output := range []string{goPasses, goFails, goPasses, goPasses} {
		tr := begin(t, tally, "make test")
		running.Go(func() { _ = tr.prints(output).exits(0) })
	}
	running.Wait()
	outcomes := tally.Outcomes()
	require.Len(t, outcomes, 1)
	assert.Equal(t, []int{3, 1}, []int{outcomes[0].Passes, outcomes[0].Failures})
}

func TestOnlyARunThatLeftTestsUnrunIsPartial(t *testing.T) {
	partial := func(output string) bool {
		tr := begin(t, newTally(), "make test").prints(output)
		_ = tr.exits(1)
		return tr.tally.Partial()
	}
	for _, output := range failuresOfEveryRunner {
		assert.False(t, partial(output), output)
	}
	assert.True(t, partial(strings.Replace(goFails, "FAIL\n", "panic: no\n", 1)))
	assert.True(t, partial(goFails+"FAIL\tq [build failed]\n"))
	assert.True(t, partial(cargoFails+"error: test failed, to rerun pass `--lib`\n"))
}

func TestIdentitiesOutlastHashesAndLines(t *testing.T) {
	identities := func(hash string, line int) (ids []Identity) {
		tr := begin(t, newTally(), "cargo test")
		tr.prints("     Running tests/a.rs (target/debug/deps/a-" + strings.Repeat(hash, 16) + ")\n" + cargoPasses)
		tr.prints("   Doc-tests a\n" + strings.Replace(cargoPasses, "a ...", fmt.Sprintf("f (line %d) ...", line), 1))
		_ = tr.exits(0)
		for _, outcome := range tr.tally.Outcomes() {
			ids = append(ids, outcome.ID)
		}
		return ids
	}
	require.Len(t, identities("a", 1), 2)
	assert.Equal(t, identities("a", 1), identities("b", 2))
}

// A runner without a format would be judged by its exit code alone.
func TestEveryPresetsRunnerHasAFormat(t *testing.T) {
	for _, preset := range toolchain.Presets() {
		for _, rule := range preset.Rules {
			if name := toolchain.Recognise(append(rule.Argv, "test")).Runner(); name != "" {
				assert.NotNil(t, formatOf(name), name)
			}
		}
	}
}

func TestCombine(t *testing.T) {
	combined := func(a, b record.Reason) record.Reason {
		return Combine([]record.Result{{Reason: a}, {Reason: b}}, nil).Reason
	}
	assert.Equal(t, record.FlakyTests, combined(record.CommandFailed, record.Passed))
	assert.Equal(t, record.CommandFailed, combined(record.NoTests, record.CommandFailed))
	assert.Equal(t, record.NoTests, combined(record.Passed, record.NoTests))
}

func BenchmarkUnrecognisedOutput(b *testing.B) {
	for name, text := range map[string]string{
		"zeros":       "\x00",
		"short lines": "y\n",
		"a log":       "2020-01-02 03:04:05 INFO server.go:12 the request was answered in 12 ms with status 200\n",
	} {
		b.Run(name, func(b *testing.B) {
			chunk := bytes.Repeat([]byte(text), 256<<10/len(text))
			r := newTally().newRun(toolchain.Command{Argv: []string{"make"}}, Output{Record: io.Discard})
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				_, _ = r.Write(chunk)
			}
		})
	}
}
