package results

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// inMemory is a trial that has no files.
func inMemory(t *testing.T, command string) *trial {
	tr := &trial{t: t, ending: Ending{Context: t.Context()}}
	to := Output{Record: &tr.recorded, Screen: &tr.screen}
	tr.Run = newTally().newRun(toolchain.Command{Argv: strings.Split(command, " ")}, to)
	return tr
}

// checkAnyRun demands what must hold whatever a run printed or wrote.
func checkAnyRun(t *testing.T, tr *trial, code int) record.Result {
	result := tr.exits(code)
	c := tr.tallied()
	assert.GreaterOrEqual(t, min(c.Passed, c.Failed, c.Skipped, c.Flaky), 0)
	assert.LessOrEqual(t, len(tr.tally.Outcomes()), c.Total())
	if result.Verdict() == record.Pass {
		assert.Zero(t, code)
		assert.Zero(t, c.Failed+c.Flaky)
		assert.False(t, tr.tally.Tests() != nil && c.Passed == 0, c)
	}
	return result
}

// outputSeeds has, for a command of each parser, what takes that parser through its states.
var outputSeeds = []struct{ command, output string }{
	{"make test", goPasses + goFails + "=== RUN   TestB\n=== PAUSE TestB\n=== CONT  TestB\npanic: no\nFAIL\tq\t1s\n"},
	{
		"go test", goEvents(`"Action":"run","Test":"T"`, `"Action":"run","Test":"T/a"`,
			`"Action":"output","Test":"T/a","Output":"    a_test.go:1: no\n"`, `"Action":"fail","Test":"T/a"`,
			`"Action":"pass","Test":"T","Elapsed":1`, `"Action":"output","Output":"ok  \tp\n"`, `"Action":"pass"`),
	},
	{
		"cargo test", "     Running a.rs (d/a-0123456789abcdef)\nrunning 2 tests\ntest a ... ignored, slow\n" +
			"test b ... FAILED\nfailures:\n---- b stdout ----\npanicked at a.rs:1:2:\nno\nfailures:\n" +
			"test result: FAILED. 0 passed; 1 failed; 1 ignored;\nerror: test failed\n   Doc-tests a\n",
	},
	{
		"pytest", pytestBegins + "== FAILURES ==\n__ test_a __\nE   no\n== short test summary info ==\n" +
			"PASSED a.py::test_a[1]\nERROR a.py::test_a[1] - no\nERROR b.py\n== 1 passed, 2 errors in 1s ==\n",
	},
	{
		"python -m unittest", "test_a (m.C.test_a) ... ok\ntest_b (m.C) ... skipped 'x'\n" + unittestRule +
			"\nERROR: test_a (m.C)\n  File \"m.py\", line 1\nKeyError\nRan 2 tests in 0.1s\nFAILED (skipped=1)\n",
	},
	{"ctest", ctestBegins + ctestPasses + "    Start 2: b\nTest #2: b ..***Failed 1 sec\na.c:1\n0% tests passed\n"},
	{
		"meson test", "1/3 p:a RUNNING\n1/3 p:a OK 0.1s\n2/3 s - p:b FAIL 0.1s   exit status 1\n-- 8< --\na.c:1\n" +
			strings.Repeat("-", 78) + "\nSummary of Failures:\nOk:    1\nFail:  1\n\n",
	},
	{
		"make check", "make  check-TESTS\nmake[1]: Entering directory '/a'\nPASS: a\nXFAIL: b.t 1 - c # TODO\n" +
			"# TOTAL: 2\nTestsuite summary\n# PASS: 1\n# XFAIL: 1\n# ERROR: 0\nFAIL: a\n==\n1 of 1 test failed\n",
	},
	{
		"cargo nextest run", "    Starting 2 tests across 1 binary\n  TRY 1 FAIL [ 0.1s] (1/2) p a\nno\n" +
			"  TRY 2 PASS [ 0.1s] p a\n        SLOW [> 60.0s] p b\n" +
			"     Summary [ 1s] 1/2 tests run: 1 passed (1 flaky), 0 skipped\n",
	},
	{"rake test", "# Running:\n.F\n2 runs, 2 assertions, 1 failures, 0 errors, 0 skips\n"},
	{
		"ginkgo", ginkgoBanner + "S\n" + ginkgoRule + "\na [It] b\n/a.go:1\n• [FAILED] [0.1 seconds]\n" +
			"  [FAILED] no\n  In [It] at: /a.go:2 @\n" + ginkgoRule + "\nFAIL! -- 1 Passed | 1 Failed | 0 Pending | " +
			"0 Skipped\n--- FAIL: TestS (0.1s)\n[1] S - 1/2 specs •S SUCCESS! 1ms PASS | FOCUSED\n",
	},
	{"gotestsum", goFails + "DONE 2 tests, 1 failure in 1s\nDONE 2 runs, 3 tests, 1 skipped, 1 error in 1s\n"},
	{"bats", "1..1\n" + markPrefix + "bats 2 test_a-2d f\nok 1 a # skip\n"},
	{"prove", "t/a.t .. ok\nt/b.t ..\n1..1\nnot ok 1\n# no\nt/a.t (Wstat: 0 Tests: 1 Failed: 1)\nResult: FAIL\n"},
	{"npx tape", "TAP version 13\n# Subtest: a\n    ok 1 - b\n      ---\n      type: 'suite'\n      ...\nok 1\n1..1\n"},
	{"mvn test", mavenBanner + "\n[INFO] --- surefire\n[INFO] Running a.BTest\n" + mavenClassFails + mavenSucceeds},
	{"gradle test", "> Task :compileJava FAILED\n> Task :a:test UP-TO-DATE\nBUILD SUCCESSFUL\n"},
	{"jest", "Test Suites: 1 failed, 1 total\nTests:       1 failed, 2 passed, 3 total\n"},
	{"vitest", " Test Files  1 passed (1)\n      Tests  1 passed | 1 todo (2)\n"},
	{"rspec", "3 examples, 1 failure, 1 pending, 1 error occurred outside of examples\n"},
	{"phpunit", "OK (1 test, 1 assertion)\nTests: 3, Assertions: 1, Errors: 1, Skipped: 1.\n"},
	{"make test", "FAILED (errors=1)\n1 failed in 0.1s\n"},
	{"mocha", "  1 passing (1ms)\n  1 failing\n"},
	{"ava", "  1 test passed\n  1 known failure\n"},
	{"jasmine", "3 specs, 1 failure, 1 pending spec\nIncomplete: fit() or fdescribe() was found\n"},
	{"uvu", "  Total:     2\n  Passed:    1\n  Skipped:   1\n"},
	{"node --test", markPrefix + "node\nℹ tests 2\nℹ pass 1\nℹ cancelled 1\nℹ duration_ms 1\n"},
}

func TestTheSeedsReachEveryParser(t *testing.T) {
	reached := map[*format]bool{}
	for _, seed := range outputSeeds {
		for r := range inMemory(t, seed.command).prints(seed.output).stream.parsers {
			reached[r] = true
		}
	}
	for _, r := range formats {
		assert.Equal(t, r.newParser != nil, reached[r], r.name)
	}
}

// FuzzOutput also demands that output means the same however it is split.
func FuzzOutput(f *testing.F) {
	for i, seed := range outputSeeds {
		f.Add(seed.output, uint8(i), uint8(0))
		f.Add(seed.output, uint8(0), uint8(i))
	}
	for _, c := range wrapperOutputs {
		f.Add(c.output, uint8(0), uint8(0))
	}
	f.Fuzz(func(t *testing.T, output string, seed, split uint8) {
		command := outputSeeds[int(seed)%len(outputSeeds)].command
		code := int(split % 2)
		whole := inMemory(t, command).prints(output)
		result := checkAnyRun(t, whole, code)
		// A mark or a colour in the middle of a line that no parser has is seen only if the line is taken apart.
		if strings.Contains(output, markPrefix) || strings.Contains(output, "\x1b") {
			return
		}
		at := min(int(split), len(output))
		parts := inMemory(t, command).prints(output[:at]).prints(output[at:])
		_ = parts.exits(code)
		assert.Equal(t, whole.tallied(), parts.tallied(), result.Message)
	})
}

// fileReaders read the journal, a JUnit report and PHPUnit's log.
var fileReaders = []func(*Run, io.Reader){
	func(r *Run, file io.Reader) {
		r.journal = &journal{run: r, file: io.NopCloser(file), sessions: map[string]*session{}}
	},
	func(r *Run, file io.Reader) { _ = newJUnitReader(r, toolchain.Gradle).read(file) },
	func(r *Run, file io.Reader) { _ = r.readTeamCity(file) },
}

func FuzzFiles(f *testing.F) {
	for reader, seeds := range [][]string{
		{
			jestBegins + journaled("failed", `, "text": "a.js:1"`) + journaled("passed", `, "again": true`),
			jestBegins + `{"session":"1","event":"start","name":"a"}` + "\n" + sessionEnds,
			`{"event":"broken"}` + "\n",
		},
		{
			`<testsuite><testcase name="a"><flakyFailure>&#27;[0m</flakyFailure><testcase/></testcase></testsuite>`,
			`<testsuites errors="1"><testsuite name="pytest" tests="2"><testcase name="a" time="1"/><error/>` +
				`<testcase classname="c" file="f" status="fail"><skipped type="todo"/></testcase>` +
				`</testsuite></testsuites>`,
			latin + inSuite("<testcase><error message='collection failure'><![CDATA[<\xe9]]></error></testcase>"),
		},
		{
			teamCity("testCount", "testStarted name='a|''", "testFailed details='|n' expected='1'"),
			teamCity("testSuiteStarted", `testStarted locationHint='php_qn://f::\C::a'`, "testFinished duration='1'",
				"testIgnored name='b'", "testSuiteFinished"),
		},
	} {
		for _, seed := range seeds {
			f.Add(seed, uint8(reader))
		}
	}
	f.Fuzz(func(t *testing.T, text string, reader uint8) {
		tr := inMemory(t, "jest")
		tr.noteRunner(toolchain.Jest)
		fileReaders[int(reader)%len(fileReaders)](tr.Run, strings.NewReader(text))
		_ = checkAnyRun(t, tr, 0)
	})
}
