package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

const (
	red    = 31
	green  = 32
	yellow = 33
	// mostLines bounds a list in a summary. The record has it all.
	mostLines = 20
)

func verdictWord(to *os.File, r *record.Record) string {
	word, colour := strings.ToUpper(string(r.Verdict)), yellow
	switch r.Verdict {
	case record.Pass:
		colour = green
	case record.Fail:
		colour = red
	case record.NotRun:
		word = strings.ToUpper(string(r.Outcome))
	}
	return paint(to, colour, word)
}

// field writes one labelled line of untrusted text.
func (a *app) field(to *os.File, label, format string, args ...any) {
	a.say(to, "  %-9s %s", label, termtext.Line(fmt.Sprintf(format, args...)))
}

// conclusion is what a person must not miss, even when the record goes to a program.
func (a *app) conclusion(to *os.File, r *record.Record) {
	fmt.Fprintln(to, verdictWord(to, r)+": "+a.safe(termtext.Line(r.Message)))
	var said []string
	for _, run := range r.AllRuns() {
		line := string(run.Sandbox.Tier) + " tier"
		if missing := run.Sandbox.Protections.Missing(); len(missing) > 0 {
			line += "; not held: " + strings.Join(missing, ", ")
		}
		if !slices.Contains(said, line) {
			said = append(said, line)
			a.field(to, "sandbox", "%s", line)
		}
	}
	for _, suggestion := range r.Suggestions {
		a.say(to, "  suggested, not run: %s", termtext.Line(suggestion))
	}
	if !r.Recorded {
		a.field(to, "ledger", "NOT RECORDED %s", r.StoreError)
	}
	if r.Fornax != nil && r.Fornax.FailedStep != "" {
		a.field(to, "fornax", "the %s step FAILED: %s", r.Fornax.FailedStep, r.Fornax.Error)
	}
	if r.Hint != "" {
		a.say(to, "hint: %s", r.Hint)
	}
}

// summarize is a record for a person.
func (a *app) summarize(to *os.File, r *record.Record) {
	for i, step := range r.Steps {
		fmt.Fprintf(to, "step %d %s: %s\n", i+1, verdictWord(to, step), a.safe(termtext.Line(step.Summary())))
		a.details(to, step)
	}
	a.details(to, r)
	if r.Recorded {
		a.field(to, "record", "%s", r.ID)
	}
	a.conclusion(to, r)
}

func (a *app) details(to *os.File, r *record.Record) {
	if r.Tests != nil {
		a.listCases(to, r.Tests)
	}
	if r.CI != nil {
		a.listChecks(to, r.CI.Checks)
		a.field(to, "commit", "%s of %s", r.CI.Commit, r.CI.Repository)
		if r.CI.AnsweredAs != "" {
			a.field(to, "renamed", "GitHub answered as %s", r.CI.AnsweredAs)
		}
	}
	if c := r.Command; r.Outcome == record.Previewed && c != nil {
		a.field(to, "would run", "%s", termtext.Command(c.ExecutedArgv))
		a.field(to, "program", "%s", c.Program.Path)
		a.field(to, "in", "%s", c.Cwd)
		a.field(to, "grant", "%s %s", r.Grant.Kind, r.Grant.Name)
		a.field(to, "limits", "first tier that works of %s, %s", c.Tiers, time.Duration(c.TimeoutMS)*time.Millisecond)
	}
	if r.Subject != nil {
		a.field(to, "code", "%s", describeSubject(r.Subject))
	}
}

func describeSubject(s *record.Subject) string {
	at := s.Commit.Short()
	if s.Branch != "" {
		at += " on " + s.Branch
	}
	switch {
	case s.Commit == "":
		return s.Note
	case s.Dirty == nil:
		return at + ", perhaps changed: " + s.Note
	case *s.Dirty:
		return at + ", DIRTY: " + s.Note
	case s.IgnoredFiles != nil && *s.IgnoredFiles:
		return at + ", clean but for ignored files"
	}
	return at + ", clean"
}

func (a *app) listCases(to *os.File, tests *record.Tests) {
	for _, c := range tests.Cases[:min(len(tests.Cases), mostLines)] {
		switch c.Status {
		case record.CaseFailed:
			a.field(to, "failed", "%s", c.Name)
		case record.CaseFlaky:
			a.field(to, "flaky", "%s (%d passed, %d failed)", c.Name, c.Passes, c.Failures)
		}
	}
	if more := tests.Failed + tests.Flaky - mostLines; more > 0 {
		a.field(to, "", "and %d more", more)
	}
}

// listChecks relies on the most alarming coming first. Every failed check is listed.
func (a *app) listChecks(to *os.File, checks []record.Check) {
	for i, check := range checks {
		alarming := check.Counts() && (check.State == record.CheckFailure || check.State == record.CheckCancelled)
		if i >= mostLines && !alarming {
			a.field(to, "", "and %d more", len(checks)-i)
			return
		}
		name := check.Name
		if check.Workflow != "" {
			name = check.Workflow + " / " + name
		}
		if !check.Counts() {
			name += " (superseded or ignored)"
		}
		a.field(to, termtext.Line(check.Reported), "%s", name)
		if check.Counts() && check.State != record.CheckSuccess && check.State != record.CheckSkipped && check.URL != "" {
			a.field(to, "", "%s", check.URL)
		}
	}
}
