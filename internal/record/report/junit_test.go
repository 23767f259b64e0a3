package report

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

func junitOf(t testing.TB, r *document.Record) (text string, parsed xmlSuites) {
	var out strings.Builder
	require.NoError(t, JUnit(&out, r))
	require.NoError(t, xml.Unmarshal([]byte(out.String()), &parsed))
	return out.String(), parsed
}

func TestJUnitOfAFailure(t *testing.T) {
	text, _ := junitOf(t, failedRerun())
	for _, want := range []string{
		`<testsuites name="fornax-acquire-exec" tests="4" failures="1" errors="0" skipped="1">`,
		`<testsuite name="go test ./..." tests="4" failures="1" errors="0" skipped="1"`,
		`<failure type="failed" message="login_test.go:12: got 403">`,
		`<flakyFailure type="flaky" message="flaky: 2 passed, 1 failed">`,
		`<testcase name="api.TestPing" classname="go" time="1.500">`,
		`<property name="commit" value="` + string(headSHA) + `">`,
	} {
		assert.Contains(t, text, want)
	}
}

func TestJUnitIsGreenOnlyForAPass(t *testing.T) {
	green := record.Case{Name: "a", Status: record.CasePassed}
	flaky := record.Case{Name: "b", Status: record.CaseFlaky}
	for _, reason := range []record.Reason{
		record.Passed, record.DryRun, record.TestsFailed, record.ChecksFailed, record.BuildFailed, record.FlakyTests,
		record.TestsLost, record.TooFewTests, record.Timeout, record.Pending, record.PolicyRefused, record.CulpritFound,
	} {
		for _, r := range []*document.Record{
			{},
			{Tests: &record.Tests{Cases: []record.Case{green}}},
			{Tests: &record.Tests{Cases: []record.Case{green, flaky}}},
			{CI: &document.CI{Checks: []document.Check{
				{State: document.CheckSuccess}, {State: document.CheckFailure, Ignored: true},
			}}},
			{Steps: []*document.Record{{Verdict: record.Pass}}},
		} {
			r.Conclude(record.Because(reason, "why"))
			text, parsed := junitOf(t, r)
			red := reason != record.Passed
			assert.Equal(t, red, parsed.Failures+parsed.Errors > 0, text)
			assert.Equal(t, red, strings.Contains(text, "<failure") || strings.Contains(text, "<error"), text)
			assert.Positive(t, parsed.Tests)
		}
	}
}

func FuzzJUnit(f *testing.F) {
	for _, hostile := range hostileTexts {
		f.Add(hostile)
	}
	f.Fuzz(func(t *testing.T, hostile string) {
		text, parsed := junitOf(t, everything(hostile, 1))
		assertOnlyText(t, text)
		cases := parsed.Suites[0].Cases
		require.Len(t, cases, 2, "a test and a check")
		assert.Equal(t, termtext.Line(hostile), cases[0].Name)
		assert.Equal(t, termtext.Block(hostile), cases[0].Failure.Text)
	})
}
