package results

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"fornax-acquire-exec/internal/record"
)

// reporting is a run that leaves these JUnit files, and was told to with --junit.
func reporting(t *testing.T, reports ...string) *trial {
	tr := begin(t, newTally(), "make test")
	tr.ending.JUnit = "*.xml"
	for i, text := range reports {
		tr.leaves(fmt.Sprintf("%d.xml", i), text)
	}
	return tr
}

const (
	passingCase = `<testcase name="a"/>`
	failingCase = `<testcase name="a"><failure/></testcase>`
)

func inSuite(cases ...string) string { return "<testsuite>" + strings.Join(cases, "") + "</testsuite>" }

func TestJUnitDialects(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(`<?xml version="1.0" encoding="UTF-16"?>` + inSuite(`<testcase name="é"/>`))
	require.NoError(t, err)
	for _, c := range []struct {
		text string
		want record.Counts
	}{
		{utf16, record.Counts{Passed: 1}},
		{"<?xml version='1.0' encoding='ISO-8859-1'?>" + inSuite("<testcase name='\xe9'/>"), record.Counts{Passed: 1}},
		{
			`<testsuites tests="9" failures="0">` + inSuite(inSuite(`<testcase><error/></testcase>`)) + `</testsuites>`,
			record.Counts{Failed: 1},
		},
		{
			inSuite("<testcase><failure message='&#27;[31mx&#x0;'>\x1b[0m&amp;&#10;</failure></testcase>"),
			record.Counts{Failed: 1},
		},
		{inSuite(failingCase, `<testcase name="b"/>`, passingCase), record.Counts{Passed: 1, Flaky: 1}},
		{inSuite(passingCase, passingCase, failingCase), record.Counts{Passed: 2, Failed: 1}},
		{
			inSuite(`<testcase status="notrun"/>`, `<testcase name="b"><skipped type="todo"/><failure/></testcase>`),
			record.Counts{Skipped: 2},
		},
		{inSuite(`<testcase result="failed" status="notrun"/>`), record.Counts{Failed: 1}},
		{inSuite(passingCase, `<error message="set-up"/>`), record.Counts{Passed: 1, Failed: 1}},
		{inSuite(inSuite(failingCase), inSuite(passingCase)), record.Counts{Passed: 1, Failed: 1}},
		{
			inSuite(`<testcase name="a" file="x"><failure/></testcase><testcase name="a" file="y"/>`),
			record.Counts{Passed: 1, Failed: 1},
		},
		{inSuite(`<testcase/><testcase name=""/>`), record.Counts{Passed: 2}},
		{inSuite(`<testsuite name="x" failures="1"/>`, inSuite(passingCase)), record.Counts{Passed: 1, Failed: 1}},
		{`<testsuites errors="1">` + inSuite(passingCase) + `</testsuites>`, record.Counts{Passed: 1, Failed: 1}},
		{`<testsuites failures="1">` + inSuite(failingCase) + `</testsuites>`, record.Counts{Failed: 1}},
	} {
		tr := reporting(t, c.text)
		_ = tr.exits(0)
		assert.Empty(t, tr.incomplete, c.text)
		assert.Equal(t, c.want, tr.tallied(), c.text)
	}
}

func TestOneNameInTwoReportsIsTwoTests(t *testing.T) {
	tr := reporting(t, inSuite(failingCase), inSuite(passingCase))
	assert.Equal(t, record.TestsFailed, tr.exits(0).Reason)
	assert.Equal(t, record.Counts{Passed: 1, Failed: 1}, tr.tallied())
}

func TestABadReportBesideAGoodOneIsNoPass(t *testing.T) {
	for _, text := range []string{
		"",
		"<html/>",
		"<testsuite><testcase/>",
		`<testsuite tests="3"/>`,
		`<testsuite name="pytest"><testcase time="0"/></testsuite>`,
		strings.Repeat("<testsuite>", 300) + strings.Repeat("</testsuite>", 300),
	} {
		assert.Equal(t, record.Incomplete, reporting(t, inSuite(passingCase), text).exits(0).Reason, "%.100s", text)
	}
}

func TestGradlesBareSkipIsNoPassWithoutTheHook(t *testing.T) {
	for skipped, want := range map[string]record.Reason{
		`<testcase name="b" time="1.003"><skipped/></testcase>`:             record.Incomplete,
		`<testcase name="b" time="0.0"><skipped/></testcase>`:               record.Incomplete,
		`<testcase name="b" time="1.003"><skipped message="x"/></testcase>`: record.Passed,
	} {
		tr := begin(t, newTally(), "gradle test").leaves("build/test-results/TEST-a.xml", inSuite(passingCase, skipped))
		assert.Equal(t, want, tr.exits(0).Reason, skipped)
	}
}

func TestATestTaskThatIsUpToDateIsNoPassInAnyGradle(t *testing.T) {
	for _, line := range []string{"> Task :test UP-TO-DATE", ":test UP-TO-DATE", ":compileJava\n:a:test FROM-CACHE"} {
		tr := begin(t, newTally(), "make test").leaves("build/test-results/TEST-a.xml", inSuite(passingCase))
		assert.Equal(t, record.Incomplete, tr.prints(line+"\nBUILD SUCCESSFUL\n").exits(0).Reason, line)
	}
}

func TestAModuleMayLieUnderSrc(t *testing.T) {
	tr := begin(t, newTally(), "mvn test").leaves("target/surefire-reports/TEST-a.xml", inSuite(passingCase))
	tr.leaves("src/core/target/surefire-reports/TEST-b.xml", inSuite(failingCase))
	tr.leaves("src/test/resources/surefire-reports/TEST-c.xml", inSuite(failingCase))
	assert.Equal(t, record.TestsFailed, tr.exits(0).Reason)
	assert.Equal(t, record.Counts{Passed: 1, Failed: 1}, tr.tallied())
}

func TestAReportCannotHideWhatWasHeard(t *testing.T) {
	assert.Equal(t, record.TestsFailed, reporting(t, inSuite(passingCase)).prints(tapFails).exits(0).Reason)
	retry := tapFails + "1..1\nok 1 - c\n"
	assert.Equal(t, record.FlakyTests, reporting(t, inSuite(passingCase)).prints(retry).exits(0).Reason)
}

// Each file in testdata is a real runner's report of one pass, one failure, one skip and one retried pass.
func TestReportsOfRealRunners(t *testing.T) {
	for name, flaky := range map[string]int{"surefire.xml": 1, "jest.xml": 0} {
		text, err := os.ReadFile("testdata/" + name)
		require.NoError(t, err)
		tr := reporting(t, string(text))
		_ = tr.exits(1)
		assert.Empty(t, tr.incomplete)
		assert.Equal(t, record.Counts{Passed: 2 - flaky, Failed: 1, Skipped: 1, Flaky: flaky}, tr.tallied(), name)
	}
}

func TestManyCasesKeepFailuresAndExactCounts(t *testing.T) {
	const many = 100_000
	var cases strings.Builder
	for i := range many {
		fmt.Fprintf(&cases, `<testcase name="%d"/>`, i)
	}
	last := `<testcase name="last"><failure>` + secret + strings.Repeat("x", 1<<20) + "</failure></testcase>"
	tr := reporting(t, inSuite(cases.String(), last))
	_ = tr.exits(1)
	tests := tr.tally.Tests()
	assert.Equal(t, record.Counts{Passed: many, Failed: 1}, tests.Counts)
	assert.Len(t, tests.Cases, MaxCases+1)
	assert.Len(t, tr.tally.Outcomes(), many+1)
	assert.True(t, tests.CasesTruncated)
	assert.Regexp(t, `^\[REDACTED\]x`, tests.Cases[0].Excerpt)
	assert.Less(t, len(tests.Cases[0].Excerpt), 2000)
}
