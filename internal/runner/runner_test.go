package runner

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/redact"
)

func readJUnit(text string) (*Run, error) {
	r := NewTally(redact.New([]string{"TOKEN=made-up-secret"})).Start([]string{"x"}, true, io.Discard)
	return r, r.readXML(strings.NewReader(text))
}

func TestExecuted(t *testing.T) {
	for argv, want := range map[string]string{
		"/bin/go -C a test ./...":     "/bin/go -C a test -json -count=1 ./...",
		"go test -C a -args x":        "go test -C a -json -count=1 -args x",
		"uv run pytest -q -- a":       "uv run pytest -q --junitxml=R -- a",
		"python3.12 -B -m unittest a": "python3.12 -B -m unittest a -v",
		"python run.py -m pytest":     "python run.py -m pytest",
		"go vet test":                 "go vet test",
	} {
		assert.Equal(t, strings.Fields(want), Executed(strings.Fields(argv), "R"))
	}
}

func TestJUnitDialects(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?><testsuite><testcase name="é"/></testsuite>`)
	for text, want := range map[string]record.Counts{
		utf16: {Passed: 1},
		"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='\xe9'/></testsuite>":                                                             {Passed: 1},
		`<testsuites tests="9" failures="0"><testsuite><testsuite><testcase><error/></testcase></testsuite></testsuite></testsuites>`:                           {Failed: 1},
		"<testsuite><testcase><failure message='&#27;[31mx&#x0;'>\x1b[0m&amp;&#10;</failure></testcase></testsuite>":                                            {Failed: 1},
		`<testsuite><testcase name="a"><failure/></testcase><testcase name="b"/><testcase name="a"/></testsuite>`:                                               {Passed: 1, Flaky: 1},
		`<testsuite><testcase name="a"/><testcase name="a"/><testcase name="a"><failure/></testcase></testsuite>`:                                               {Passed: 2, Failed: 1},
		`<testsuite><testcase name="a" status="notrun"/><testcase name="b"><skipped type="todo"/><failure/></testcase></testsuite>`:                             {Skipped: 2},
		`<testsuite name="s"><testcase name="a"/><error message="set-up"/></testsuite>`:                                                                         {Passed: 1, Failed: 1},
		`<testsuites><testsuite name="x"><testcase name="a"><failure/></testcase></testsuite><testsuite name="y"><testcase name="a"/></testsuite></testsuites>`: {Passed: 1, Failed: 1},
	} {
		r, err := readJUnit(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, r.tally.Tests().Counts, text)
	}
	for _, text := range []string{"", "<html/>", "<testsuite><testcase/>", strings.Repeat("<testsuite>", 300) + strings.Repeat("</testsuite>", 300)} {
		_, err := readJUnit(text)
		assert.Error(t, err)
	}
}

// Each file in testdata is a real runner's report of one pass, one failure, one skip and one retried pass.
func TestReportsOfRealRunners(t *testing.T) {
	for name, flaky := range map[Glob]int{"surefire.xml": 1, "jest.xml": 0} {
		r, _ := readJUnit("")
		r.ReadJUnit(t.Context(), "testdata", name, nil)
		assert.Empty(t, r.incomplete)
		assert.Equal(t, record.Counts{Passed: 2 - flaky, Failed: 1, Skipped: 1, Flaky: flaky}, r.tally.Tests().Counts, name)
	}
}

func TestManyCasesKeepFailuresAndExactCounts(t *testing.T) {
	var text strings.Builder
	for i := range 3 * MaxCases {
		fmt.Fprintf(&text, `<testcase name="%d"/>`, i)
	}
	r, err := readJUnit("<testsuite>" + text.String() + `<testcase name="last"><failure>made-up-secret` + strings.Repeat("x", 1<<20) + "</failure></testcase></testsuite>")
	require.NoError(t, err)
	tests := r.tally.Tests()
	assert.Equal(t, record.Counts{Passed: 3 * MaxCases, Failed: 1}, tests.Counts)
	assert.Len(t, tests.Cases, MaxCases+1)
	assert.True(t, tests.CasesTruncated)
	assert.Regexp(t, `^\[REDACTED\]x`, tests.Cases[0].Excerpt)
	assert.Less(t, len(tests.Cases[0].Excerpt), 2000)
}

func TestTheWholeStreamIsParsed(t *testing.T) {
	r := NewTally(redact.New(nil)).Start([]string{"go", "test"}, false, io.Discard)
	fmt.Fprint(r, strings.Repeat("x", 3*maxLine), "\n", `{"Action": "fa`)
	fmt.Fprint(r, `il", "Package": "p", "Test": "T"}`)
	require.NoError(t, r.Close())
	assert.Equal(t, record.TestsFailed, r.Judge(record.Run{ExitCode: new(0)}).Reason)
}

func TestACachedResultIsSeenAcrossWrites(t *testing.T) {
	r := NewTally(redact.New(nil)).Start([]string{"make"}, false, io.Discard)
	for _, b := range []byte("ok  \tp\t(cached)\n") {
		_, _ = r.Write([]byte{b})
	}
	assert.Equal(t, record.Incomplete, r.Judge(record.Run{ExitCode: new(0)}).Reason)
}

func TestCombine(t *testing.T) {
	pass, fail, none := record.Result{Reason: record.Passed}, record.Result{Reason: record.CommandFailed}, record.Result{Reason: record.NoTests}
	assert.Equal(t, record.FlakyTests, Combine([]record.Result{fail, pass}, nil).Reason)
	assert.Equal(t, record.CommandFailed, Combine([]record.Result{none, fail}, nil).Reason)
	assert.Equal(t, record.NoTests, Combine([]record.Result{pass, none}, nil).Reason)
}

func FuzzOutput(f *testing.F) {
	f.Add(`{"Action":"run","Package":"p","Test":"T/a"}` + "\n" + `{"Action":"pass","Package":"p","Test":"T/a","Elapsed":1}` + "\n")
	f.Add("test_a (m.C) ... ok\n" + strings.Repeat("=", 70) + "\nFAIL: test_a (m.C)\nRan 1 test in 0s\n\nOK (skipped=1)\n")
	f.Add("  Running a (b/c)\nrunning 1 test\ntest a ... ok\nfailures:\n---- a stdout ----\ntest result: ok. 1 passed; 0 failed; 0 ignored;\n")
	f.Add(`<testsuite><testcase name="a"><flakyFailure>&#27;[0m</flakyFailure><testcase/></testcase></testsuite>`)
	f.Fuzz(func(t *testing.T, text string) {
		junit, _ := readJUnit(text)
		runs := []*Run{junit}
		for _, argv := range []string{"go test", "pytest", "python -m unittest", "cargo test"} {
			r := NewTally(redact.New(nil)).Start(strings.Fields(argv), false, io.Discard)
			fmt.Fprint(r, text)
			require.NoError(t, r.Close())
			runs = append(runs, r)
		}
		for _, r := range runs {
			c := r.tally.Tests().Counts
			assert.GreaterOrEqual(t, min(c.Passed, c.Failed, c.Skipped, c.Flaky), 0)
			assert.NotEqual(t, record.Pass, r.Judge(record.Run{ExitCode: new(1)}).Verdict())
			if r.Judge(record.Run{ExitCode: new(0)}).Verdict() == record.Pass {
				assert.True(t, c.Passed > 0 && c.Failed+c.Flaky == 0, c)
			}
		}
	})
}
