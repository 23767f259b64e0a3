package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// A fact is one labelled line that both the terminal and Markdown show. Its text is untrusted.
type fact struct {
	label string
	text  string
}

func factf(label, format string, args ...any) fact {
	return fact{label: label, text: fmt.Sprintf(format, args...)}
}

// circumstances say what was run or asked, and on what code.
func circumstances(r *record.Record) []fact {
	return slices.Concat(previewFacts(r), prepareFacts(r.Prepared), ciFacts(r.CI), subjectFacts(r.Subject))
}

// caveats are what a person must not miss, whatever the verdict.
func caveats(r *record.Record) []fact {
	var facts []fact
	if !r.Recorded {
		facts = append(facts, factf("ledger", "NOT RECORDED %s", r.StoreError))
	}
	if r.Fornax != nil && r.Fornax.FailedStep != "" {
		facts = append(facts, factf("fornax", "the %s step FAILED: %s", r.Fornax.FailedStep, r.Fornax.Error))
	}
	return facts
}

func previewFacts(r *record.Record) []fact {
	command := r.Command
	if r.Outcome != record.Previewed || command == nil {
		return nil
	}
	facts := []fact{{"would run", termtext.Command(command.ExecutedArgv)}}
	if command.Program != nil {
		facts = append(facts, fact{"program", command.Program.Path})
	}
	facts = append(facts, fact{"in", command.Cwd})
	if r.Grant != nil {
		facts = append(facts, factf("grant", "%s %s", r.Grant.Kind, r.Grant.Name))
	}
	timeout := time.Duration(command.TimeoutMS) * time.Millisecond
	return append(facts, factf("limits", "first tier that works of %s, %s", command.Tiers, timeout))
}

func prepareFacts(steps []record.Prepared) []fact {
	var facts []fact
	for _, step := range steps {
		text := termtext.Command(step.Argv)
		switch {
		case step.ExitCode == nil:
			text += ": did not finish"
		case *step.ExitCode != 0:
			text += fmt.Sprintf(": FAILED with exit code %d", *step.ExitCode)
		}
		facts = append(facts, fact{"prepare", text})
		if len(step.HostsReached) > 0 {
			facts = append(facts, fact{"reached", some(step.HostsReached)})
		}
		if len(step.HostsRefused) > 0 {
			facts = append(facts, fact{"refused", some(step.HostsRefused)})
		}
	}
	return facts
}

func ciFacts(ci *record.CI) []fact {
	if ci == nil {
		return nil
	}
	facts := []fact{factf("commit", "%s of %s", ci.Commit, ci.Repository)}
	if ci.AnsweredAs != "" {
		facts = append(facts, factf("renamed", "GitHub answered as %s", ci.AnsweredAs))
	}
	return facts
}

func subjectFacts(subject *record.Subject) []fact {
	if subject == nil {
		return nil
	}
	facts := []fact{{"code", describeSubject(subject)}}
	if len(subject.Carried) > 0 {
		facts = append(facts, factf("carried", "%s, from the working tree", some(subject.Carried)))
	}
	return facts
}

func describeSubject(subject *record.Subject) string {
	at := subject.Commit.Short()
	if subject.Branch != "" {
		at += " on " + subject.Branch
	}
	switch {
	case subject.Commit == "":
		return subject.Note
	case subject.Dirty == nil:
		return at + ", perhaps changed: " + subject.Note
	case *subject.Dirty:
		return at + ", DIRTY: " + subject.Note
	case subject.Source == record.FromCommit:
		return at + ", as committed"
	case subject.IgnoredFiles != nil && *subject.IgnoredFiles:
		return at + ", clean but for ignored files"
	}
	return at + ", clean"
}

// sandboxFacts has one line for each way in which runs were confined.
func sandboxFacts(r *record.Record) []fact {
	var facts []fact
	for _, run := range r.AllRuns() {
		line := factf("sandbox", "%s tier", run.Sandbox.Tier)
		if missing := run.Sandbox.Protections.Missing(); len(missing) > 0 {
			line.text += "; not held: " + strings.Join(missing, ", ")
		}
		if !slices.Contains(facts, line) {
			facts = append(facts, line)
		}
	}
	return facts
}

// some joins the first few of a list, and counts the rest.
func some(items []string) string {
	const most = 10
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
