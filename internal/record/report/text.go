package report

import (
	"fmt"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// These bound a summary's lists and lines. The record has it all.
const (
	mostFailures = 50
	mostChecks   = 20
	mostChanges  = 12 // in all of a comparison's lists
	mostColumns  = 400
)

// A Colour is a terminal's code for one.
type Colour int

// The colours.
const (
	Red    Colour = 31
	Green  Colour = 32
	Yellow Colour = 33
)

// Paint colours a word that is safe to show.
func (c Colour) Paint(word string) string { return fmt.Sprintf("\x1b[1;%dm%s\x1b[0m", c, word) }

// A summary is text for a terminal. What matters most comes last, where the eye falls.
type summary struct {
	strings.Builder
	options Options
}

// Text presents a record for a person.
func Text(r *document.Record, options Options) string {
	s := &summary{options: options}
	for i, step := range r.Steps {
		fmt.Fprintf(s, "step %d %s: %s\n", i+1, s.headline(step), termtext.Line(step.Summary()))
		s.circumstances(step)
		s.findings(step)
	}
	s.circumstances(r)
	if r.Recorded {
		s.field("record", string(r.ID))
	}
	s.findings(r)
	if options.EndOfOutput {
		s.endOfOutput(r)
	}
	s.conclusion(r)
	return s.String()
}

// Field is one labelled line of untrusted text, laid out as in a summary.
func Field(label, text string) string {
	return fmt.Sprintf("  %-9s %s", termtext.Line(label), termtext.Line(text))
}

func (s *summary) field(label, text string) {
	fmt.Fprintln(s, Field(label, text))
}

func (s *summary) facts(facts []fact) {
	for _, f := range facts {
		s.field(f.label, f.text)
	}
}

// quote writes the lines that belong to the field above.
func (s *summary) quote(lines []string) {
	for _, line := range lines {
		line = strings.ReplaceAll(line, "\t", "  ")
		s.field("", "  "+termtext.Shorten(line, mostColumns))
	}
}

func (s *summary) more(n int) {
	if n > 0 {
		s.field("", fmt.Sprintf("and %d more", n))
	}
}

func (s *summary) headline(r *document.Record) string {
	word := termtext.Line(verdictWord(r))
	switch {
	case !s.options.Colour:
		return word
	case r.Verdict == record.Pass:
		return Green.Paint(word)
	case r.Verdict == record.Fail:
		return Red.Paint(word)
	}
	return Yellow.Paint(word)
}

func (s *summary) circumstances(r *document.Record) {
	if s.options.Verbose {
		s.facts(circumstances(r))
		return
	}
	s.facts(briefCircumstances(r))
}

func (s *summary) endOfOutput(r *document.Record) {
	if end := lastWords(r); len(end) > 0 {
		s.field("output", "ends with:")
		s.quote(end)
	}
}

func (s *summary) findings(r *document.Record) {
	if r.CI != nil {
		s.checks(r.CI.Checks)
	}
	s.change(r)
	s.facts(skipFacts(r.Tests))
	if len(r.Diagnosis) == 0 {
		s.failures(r.Tests)
	}
	s.facts(runningFacts(r.Tests))
	s.facts(bisectFacts(r.Bisect))
}

func (s *summary) failures(tests *record.Tests) {
	named, total := failing(tests)
	named = named[:min(len(named), mostFailures)]
	for _, test := range named {
		s.field(string(test.Status), string(test.Name)+remarks(test, s.options))
		s.quote(cause(test))
		if len(test.RerunArgs) > 0 {
			s.field("", "  to run it alone: "+termtext.Command(asStrings(test.RerunArgs)))
		}
	}
	s.more(total - len(named))
}

// change tells of a comparison and of a review.
func (s *summary) change(r *document.Record) {
	s.facts(comparisonFacts(r))
	for _, list := range changes(r.Comparison, mostChanges) {
		s.list(list)
	}
	for i, old := range oldFailures(r.Comparison) {
		s.field(labelOnce(old.label, i), old.text)
		s.quote(old.why)
	}
	s.facts(reviewFacts(r.Review))
}

func (s *summary) list(list change) {
	for i, name := range list.tests {
		s.field(labelOnce(list.label, i), termtext.Shorten(string(name), mostColumns))
	}
	s.more(list.total - len(list.tests))
}

// labelOnce gives a list's label to its first row only.
func labelOnce(label string, row int) string {
	if row > 0 {
		return ""
	}
	return label
}

// checks relies on the most alarming coming first. Every failed check is listed.
func (s *summary) checks(checks []document.Check) {
	for i, check := range checks {
		if i >= mostChecks && !alarming(check) {
			s.more(len(checks) - i)
			return
		}
		s.field(check.Reported, describeCheck(check))
		if unsettled(check) && check.URL != "" {
			s.field("", check.URL)
		}
		s.quote(explanation(check))
	}
}

func (s *summary) serviceLogs(r *document.Record) {
	for _, service := range failedServices(r) {
		s.field("service", service.Name+" printed:")
		s.quote(lastLines(string(service.Output), mostLogLines))
	}
}

func (s *summary) conclusion(r *document.Record) {
	s.facts(diagnosisFacts(r.Diagnosis))
	s.serviceLogs(r)
	fmt.Fprintf(s, "%s: %s\n", s.headline(r), termtext.Line(r.Message))
	s.facts(artifactFacts(r))
	s.facts(sandboxFacts(r))
	s.facts(caveats(r))
	for _, suggestion := range r.Suggestions {
		fmt.Fprintf(s, "  suggested, not run: %s\n", termtext.Line(suggestion))
	}
	if r.Hint != "" {
		fmt.Fprintf(s, "hint: %s\n", termtext.Block(r.Hint))
	}
}
