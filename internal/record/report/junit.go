package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

type xmlSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	xmlCounts
	Suites []xmlSuite `xml:"testsuite"`
}

type xmlSuite struct {
	Name string `xml:"name,attr"`
	xmlCounts
	Time       string        `xml:"time,attr"`
	Timestamp  string        `xml:"timestamp,attr"`
	Hostname   string        `xml:"hostname,attr"`
	Properties []xmlProperty `xml:"properties>property"`
	Cases      []xmlCase     `xml:"testcase"`
	// Change is the summary of a comparison and of a review, which a pass has no case for.
	Change string `xml:"system-out,omitempty"`
}

type xmlCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type xmlProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type xmlCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	Time    string      `xml:"time,attr,omitempty"`
	Failure *xmlProblem `xml:"failure"`
	Error   *xmlProblem `xml:"error"`
	Skipped *xmlProblem `xml:"skipped"`
	// Flaky is Maven Surefire's element for a test that both failed and passed.
	Flaky *xmlProblem `xml:"flakyFailure"`
}

type xmlProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func problem(kind, message, text string) *xmlProblem {
	return &xmlProblem{Type: termtext.Line(kind), Message: termtext.Line(message), Text: termtext.Block(text)}
}

// JUnit writes a record for a CI dashboard. Unless the verdict is a pass, some case in it is a failure or an error.
func JUnit(w io.Writer, r *document.Record) error {
	document := xmlSuites{Name: program}
	for _, part := range r.Parts() {
		suite := newSuite(part)
		document.Suites = append(document.Suites, suite)
		document.count(suite.Cases)
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func (counts *xmlCounts) count(cases []xmlCase) {
	for _, c := range cases {
		counts.Tests++
		switch {
		case c.Failure != nil:
			counts.Failures++
		case c.Error != nil:
			counts.Errors++
		case c.Skipped != nil:
			counts.Skipped++
		}
	}
}

func newSuite(r *document.Record) xmlSuite {
	suite := xmlSuite{
		Name:       termtext.Line(r.Summary()),
		Time:       seconds(max(r.FinishedAt.Sub(r.StartedAt), 0)),
		Timestamp:  r.StartedAt.UTC().Format("2006-01-02T15:04:05"),
		Hostname:   termtext.Line(r.Invocation.Host),
		Properties: properties(r),
	}
	if r.Tests != nil {
		for _, test := range r.Tests.Cases {
			suite.Cases = append(suite.Cases, testCase(test, r.Tests.Runner))
		}
	}
	if r.CI != nil {
		for _, check := range r.CI.Checks {
			suite.Cases = append(suite.Cases, checkCase(check, r.CI.Repository))
		}
	}
	if !tellTheVerdict(suite.Cases, r) {
		suite.Cases = append(suite.Cases, verdictCase(r))
	}
	change := &summary{}
	change.change(r)
	suite.Change = change.String()
	suite.count(suite.Cases)
	return suite
}

// tellTheVerdict reports whether a dashboard that shows only these cases gives the right idea of the record.
func tellTheVerdict(cases []xmlCase, r *document.Record) bool {
	if r.Verdict == record.Pass {
		return len(cases) > 0
	}
	failed := slices.ContainsFunc(cases, func(c xmlCase) bool { return c.Failure != nil })
	return failed && (r.Reason == record.TestsFailed || r.Reason == record.ChecksFailed)
}

// properties has the exact counts, since a record may name fewer tests than it counted.
func properties(r *document.Record) []xmlProperty {
	all := []xmlProperty{
		{"record", string(r.ID)},
		{"verdict", string(r.Verdict)},
		{"reason", string(r.Reason)},
		{"message", r.Message},
		{"commit", string(r.ProvenCommit())},
	}
	if t := r.Tests; t != nil {
		all = append(all,
			xmlProperty{"tests.passed", strconv.Itoa(t.Passed)},
			xmlProperty{"tests.failed", strconv.Itoa(t.Failed)},
			xmlProperty{"tests.skipped", strconv.Itoa(t.Skipped)},
		)
		if t.Flaky > 0 {
			all = append(all, xmlProperty{"tests.flaky", strconv.Itoa(t.Flaky)})
		}
	}
	var set []xmlProperty
	for _, p := range all {
		if p.Value != "" {
			set = append(set, xmlProperty{p.Name, termtext.Line(p.Value)})
		}
	}
	return set
}

func testCase(test record.Case, runner record.Runner) xmlCase {
	c := xmlCase{
		Name:  termtext.Line(string(test.Name)),
		Class: termtext.Line(cmp.Or(string(test.Suite), string(runner))),
	}
	if test.DurationMS != nil {
		c.Time = seconds(time.Duration(*test.DurationMS * float64(time.Millisecond)))
	}
	switch test.Status {
	case record.CasePassed:
	case record.CaseSkipped:
		c.Skipped = problem("", string(test.SkipReason), "")
	case record.CaseFlaky:
		c.Flaky = problem("flaky", "flaky: "+repeats(test), string(test.Excerpt))
	default:
		c.Failure = problem(string(test.Status), cmp.Or(placeAndMessage(test), "failed"), string(test.Excerpt))
	}
	return c
}

func checkCase(check document.Check, repository string) xmlCase {
	c := xmlCase{Name: termtext.Line(checkName(check)), Class: termtext.Line(repository)}
	why := strings.Join(append(explanation(check), check.URL), "\n")
	switch {
	case !check.Counts():
		c.Skipped = problem("", check.Reported+", but "+check.WhyNotCounted(), "")
	case alarming(check):
		c.Failure = problem(string(check.State), check.Reported, why)
	case unsettled(check):
		c.Error = problem(string(check.State), check.Reported, why)
	case check.State == document.CheckSkipped:
		c.Skipped = problem("", check.Reported, "")
	}
	return c
}

// verdictCase stands for the record as a whole.
func verdictCase(r *document.Record) xmlCase {
	c := xmlCase{Name: "verdict", Class: program}
	if r.Verdict == record.Pass {
		return c
	}
	details := &summary{}
	details.findings(r)
	details.conclusion(r)
	why := problem(string(r.Reason), r.Message, details.String()+strings.Join(lastWords(r), "\n"))
	if r.Verdict == record.Fail || r.Verdict == record.Flaky {
		c.Failure = why
	} else {
		c.Error = why
	}
	return c
}

func seconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', 3, 64) }
