package results

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// goEvents are those of one package.
func goEvents(fields ...string) string {
	var events strings.Builder
	for _, event := range fields {
		events.WriteString(`{"Time":"","Package":"p",` + event + "}\n")
	}
	return events.String()
}

func teamCity(messages ...string) string {
	return "##teamcity[" + strings.Join(messages, " ]\n##teamcity[") + " ]\n"
}

// Another runner has passed, and the wrapper exits 0.
func TestOnePassDoesNotCoverForAnotherRunner(t *testing.T) {
	const (
		run       = `"Action":"run","Test":"T"`
		pass      = `"Action":"pass","Test":"T"`
		jvmQuits  = "[ERROR] The forked VM terminated without properly saying goodbye\n"
		unittests = markPrefix + "unittest\ntest_a (m.C) ... ok\n"
	)
	for output, message := range map[string]string{
		goEvents(run, pass, `"Action":"pass"`): "exited in the middle of T",
		goEvents(`"Action":"start"`):           "began and never ended",
		ctestBegins + ctestPasses:              "ctest ended without its summary",
		unittests:                              "unittest ended without its summary",

		ctestBegins + "Test #1: a ..***Not Run 0 sec\n0% tests passed\n":        "ctest could not run a",
		unittests + "Ran 1 test in 0.1s\nFAILED (unexpected successes=1)\n":     "failed",
		pytestBegins + "!! _pytest.outcomes.Exit !!\n== 1 passed in 1s ==\n":    "told to exit",
		pytestBegins + "== 1 failed in 1s ==\n":                                 "1 of 2 tests failed",
		mavenBanner + "\n[INFO] BUILD FAILURE\n":                                "the Maven build failed",
		"> Task :test\nBUILD FAILED\n":                                          "the Gradle build failed",
		"running 1 test\ntest result: FAILED. 0 passed; 1 failed; 0 ignored;\n": "1 of 2 tests failed",
		"error: test failed\n":                                                  "a test binary failed",
		"error: could not compile `a`\n":                                        "do not build",
		"t/a.t .. ok\nResult: FAIL\n":                                           "prove says",
		"t/a.t ..\nt/a.t (Wstat: 256 Tests: 1 Failed: 0)\n":                     "1 of 2 tests failed",

		"> Task :compileJava\n" + goFails: "Gradle ended without",

		mavenBanner + "\n" + jvmQuits + mavenSucceeds: "a JVM ended",
	} {
		result := begin(t, newTally(), "make test").prints(cargoPasses + output).exits(0)
		assert.NotEqual(t, record.Pass, result.Verdict(), output)
		assert.Contains(t, result.Message, message, output)
	}
}

func TestAGoTestThatRanNoSubtestIsSkipped(t *testing.T) {
	for _, output := range []string{
		"=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tp\t0.1s [no tests to run]\n",
		"=== RUN   T\n=== RUN   T/b\n--- PASS: T (0.00s)\n    --- SKIP: T/b (0.00s)\nPASS\nok  \tp\t1s\n",
	} {
		assert.Equal(t, record.NoTests, begin(t, newTally(), "make test").prints(output).exits(0).Reason, output)
	}
}

func TestTooManyOpenPackagesAreNoPass(t *testing.T) {
	tr := begin(t, newTally(), "make test").prints(goPasses)
	for _, action := range []string{"start", "skip"} {
		for i := range maxSessions + 1 {
			tr.prints(fmt.Sprintf(`{"Time":"","Action":%q,"Package":"%d"}`+"\n", action, i))
		}
	}
	assert.Contains(t, tr.exits(0).Message, "too many packages")
}

func TestAJournalThatNoHookWouldWriteIsNoPass(t *testing.T) {
	whole := jestBegins + journaled("passed", "") + sessionEnds
	var crowd strings.Builder
	for _, event := range []string{"begin", "end"} {
		for i := range maxSessions + 1 {
			fmt.Fprintf(&crowd, `{"session": "%d", "event": %q, "runner": "jest"}`+"\n", i, event)
		}
	}
	for _, journal := range []string{strings.Replace(whole, "jest", "other", 1), whole + crowd.String()} {
		result := begin(t, newTally(), "npm test").journals(journal).exits(0)
		assert.Equal(t, unreadableResult, result.Message, "%.200s", journal)
	}

	tr := begin(t, newTally(), "npm test").journals(whole)
	tr.journal.size = maxJournal - 1
	assert.Contains(t, tr.exits(0).Message, "limit of 256 MiB")
}

func TestAJournalFromBeforeTheRunIsRefused(t *testing.T) {
	reports := t.TempDir()
	whole := jestBegins + journaled("passed", "") + sessionEnds
	require.NoError(t, writeFile(filepath.Join(reports, toolchain.JournalName), whole))
	_, err := newTally().Begin(toolchain.Command{Argv: []string{"jest"}, Reports: reports}, Output{})
	assert.ErrorIs(t, err, os.ErrExist)
}

func TestClosingCountsAddOnlyAFailureToWhatTheHookTold(t *testing.T) {
	for totals, want := range map[string]record.Counts{
		"Tests:  1 passed, 1 total\n":           {Passed: 1},
		"Tests:  1 failed, 1 passed, 2 total\n": {Passed: 1, Failed: 1},
	} {
		tr := begin(t, newTally(), "npm test").journals(jestBegins + journaled("passed", "") + sessionEnds)
		_ = tr.prints(totals).exits(0)
		assert.Equal(t, want, tr.tallied(), totals)
	}
}

func TestGradlesHookIsBelievedOverItsReports(t *testing.T) {
	begins := strings.Replace(jestBegins, "jest", "gradle", 1)
	for journal, want := range map[string]record.Reason{
		begins + journaled("passed", "") + sessionEnds: record.Passed,
		begins + journaled("passed", ""):               record.Incomplete,
	} {
		tr := begin(t, newTally(), "gradle test").journals(journal)
		tr.leaves("build/test-results/TEST-a.xml", inSuite(passingCase, "<testcase><skipped/></testcase>"))
		assert.Equal(t, want, tr.exits(0).Reason, journal)
		assert.Equal(t, record.Counts{Passed: 1}, tr.tallied(), journal)
	}
}

func TestPHPUnitsLogMustBeWhole(t *testing.T) {
	const (
		starts = "testStarted name='a'"
		passes = "testFinished name='a'"
		risky  = "testFailed message='This test did not perform any assertions' details='"
	)
	longTrace := strings.Repeat("x", maxJournalLine) + "'"
	for log, want := range map[string]record.Reason{
		teamCity("testCount", "testSuiteStarted", starts, passes, "testSuiteFinished"): record.Passed,

		teamCity("testCount", "testSuiteStarted", starts, passes): record.Incomplete,
		teamCity(starts, passes):                                  record.Incomplete,
		teamCity("testCount", starts, risky+"'", passes):          record.Passed,
		teamCity("testCount", starts, risky+"a.php:1'", passes):   record.TestsFailed,
		teamCity("testCount", starts, risky+longTrace, passes):    record.TestsFailed,
	} {
		tr := begin(t, newTally(), "phpunit")
		require.NoError(t, writeFile(filepath.Join(tr.command.Reports, "phpunit-1.log"), log))
		assert.Equal(t, want, tr.exits(0).Reason, "%.300s", log)
	}
}

func (tr *trial) dates(name string, offset time.Duration) *trial {
	require.NoError(tr.t, tr.ending.Tree.Root.Chtimes(name, time.Time{}, time.Now().Add(offset)))
	return tr
}

func TestOnlyAReportOfThisRunCounts(t *testing.T) {
	assert.Contains(t, reporting(t).prints(cargoPasses).exits(0).Message, "wrote no report")

	older := reporting(t, inSuite(passingCase)).dates("0.xml", -time.Hour)
	assert.Contains(t, older.exits(0).Message, "left from before")

	unchanged := reporting(t, inSuite(passingCase)).dates("0.xml", time.Hour)
	before, err := Stamp(t.Context(), unchanged.ending.Tree.Root, unchanged.ending.JUnit)
	require.NoError(t, err)
	unchanged.ending.Before = before
	assert.Contains(t, unchanged.exits(0).Message, "left from before")

	const report = "target/surefire-reports/TEST-a.xml"
	for _, offset := range []time.Duration{-time.Hour, time.Hour} {
		tr := begin(t, newTally(), "mvn test").leaves(report, inSuite(passingCase)).dates(report, offset)
		assert.Equal(t, record.NoTests, tr.exits(0).Reason, offset)
	}
}

func TestTooManyReportsAreRefused(t *testing.T) {
	tr := reporting(t, "")
	for i := range maxReports {
		require.NoError(t, tr.ending.Tree.Root.Link("0.xml", fmt.Sprintf("%d.xml", i+1)))
	}
	_, err := Stamp(t.Context(), tr.ending.Tree.Root, tr.ending.JUnit)
	assert.ErrorContains(t, err, "limit of 20000 files")
}

func TestMinTests(t *testing.T) {
	for output, want := range map[string]record.Reason{
		"":                     record.TooFewTests,
		goPasses:               record.TooFewTests,
		goPasses + cargoPasses: record.Passed,
	} {
		tr := begin(t, newTally(), "make test").prints(output)
		tr.ending.MinTests = 2
		assert.Equal(t, want, tr.exits(0).Reason, output)
	}
}

func TestAStoppedRunNamesWhatWasRunning(t *testing.T) {
	const (
		slow       = "test b has been running for over 60 seconds\n"
		twoClasses = "[INFO] --- surefire\n[INFO] Running a.BTest\n[INFO] Running a.CTest\n"
	)
	for output, want := range map[string][]record.Masked{
		"running 3 tests\ntest a ... ok\n" + slow:                 {"b"},
		"running 3 tests\n" + slow + "test b ... ok\ntest c ... ": {"c"},
		mavenBanner + "\n" + twoClasses + mavenClassFails:         {"a.CTest"},
	} {
		tr := begin(t, newTally(), "make test").prints(output)
		tr.ending.Stopped = true
		_ = tr.exits(1)
		assert.Equal(t, want, tr.tally.Tests().Running, output)
	}
}
