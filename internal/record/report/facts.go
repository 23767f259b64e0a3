package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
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
func circumstances(r *document.Record) []fact {
	return slices.Concat(
		previewFacts(r),
		prepareFacts(r.Prepared),
		usageFacts(r.Runs),
		ciFacts(r.CI),
		subjectFacts(r.Subject),
	)
}

// briefCircumstances has preparation, usage and limits only where they may explain the verdict.
func briefCircumstances(r *document.Record) []fact {
	facts := previewFacts(r)
	if r.Verdict != record.Pass {
		facts = append(facts, prepareFacts(slices.DeleteFunc(slices.Clone(r.Prepared), wentWell))...)
	}
	if r.Reason == record.LimitExceeded {
		facts = append(facts, usageFacts(r.Runs)...)
	}
	return slices.Concat(facts, ciFacts(r.CI), subjectFacts(r.Subject))
}

func wentWell(step document.Prepared) bool {
	return step.ExitCode != nil && *step.ExitCode == 0 && len(step.HostsRefused) == 0
}

// caveats are what a person must not miss, whatever the verdict.
func caveats(r *document.Record) []fact {
	var facts []fact
	for _, part := range r.Parts() {
		command := part.Command
		if part.Narrowed() {
			chosen := record.Plural(len(command.Only), "test")
			facts = append(facts, factf("only", "%s that failed before, not the whole command", chosen))
		}
		if command != nil && len(command.DroppedEnv) > 0 {
			const layout = "%s: set here, but not passed to the command (see the rule keys pass_env and env)"
			facts = appendNew(facts, factf("dropped", layout, strings.Join(command.DroppedEnv, ", ")))
		}
	}
	if !r.Recorded {
		facts = append(facts, factf("ledger", "NOT RECORDED %s", r.StoreError))
	}
	if r.Fornax != nil && r.Fornax.FailedStep != "" {
		facts = append(facts, factf("fornax", "the %s step FAILED: %s", r.Fornax.FailedStep, r.Fornax.Error))
	}
	return facts
}

func previewFacts(r *document.Record) []fact {
	command := r.Command
	if r.Outcome != record.Previewed || command == nil {
		return nil
	}
	var facts []fact
	for _, step := range command.Prepare {
		if !step.Skipped {
			facts = append(facts, fact{"prepare", describePlanned(step)})
		}
	}
	for _, service := range command.Services {
		facts = append(facts, fact{"service", strings.TrimSpace(service.Name + " " + termtext.Command(service.Argv))})
	}
	facts = append(facts, fact{"would run", termtext.Command(command.ExecutedArgv)})
	if command.Program != nil {
		facts = append(facts, fact{"program", command.Program.Path})
	}
	facts = append(facts, fact{"in", command.Cwd})
	if r.Grant != nil {
		facts = append(facts, factf("grant", "%s %s", r.Grant.Kind, r.Grant.Name))
	}
	if len(command.Env) > 0 {
		facts = append(facts, fact{"sets", some(command.Env)})
	}
	if command.Base != "" {
		facts = append(facts, fact{"base", command.Base.Short()})
	}
	if len(command.HostPorts) > 0 {
		facts = append(facts, factf("ports", "%d of the host's loopback", command.HostPorts))
	}
	timeout := time.Duration(command.TimeoutMS) * time.Millisecond
	return append(facts, factf("limits", "%s; the first tier that works of: %s", timeout, some(command.Tiers)))
}

func describePlanned(step document.PrepareStep) string {
	text := termtext.Command(step.Argv)
	if len(step.Hosts) > 0 {
		text += "; may reach " + some(step.Hosts)
	}
	if step.Keep {
		text += "; its caches are kept"
	}
	return text
}

func prepareFacts(steps []document.Prepared) []fact {
	var facts []fact
	for _, step := range steps {
		facts = append(facts, fact{"prepare", describePrepared(step)})
		if len(step.HostsReached) > 0 {
			facts = append(facts, fact{"reached", some(step.HostsReached)})
		}
		if len(step.HostsRefused) > 0 {
			facts = append(facts, fact{"refused", some(step.HostsRefused)})
		}
		if step.NotKept != "" {
			facts = append(facts, fact{"not kept", step.NotKept})
		}
	}
	return facts
}

// describePrepared shortens the step's words, which may be a whole script. A dry run shows them all.
func describePrepared(step document.Prepared) string {
	text := termtext.Shorten(termtext.Command(step.Argv), 80)
	switch {
	case step.ExitCode == nil:
		return text + ": did not finish"
	case *step.ExitCode == 0:
		return text
	case step.Optional:
		return text + ": failed, but is optional"
	}
	return fmt.Sprintf("%s: FAILED with exit code %d", text, *step.ExitCode)
}

func subjectFacts(subject *record.Subject) []fact {
	if subject == nil {
		return nil
	}
	facts := []fact{{"code", describeSubject(subject)}}
	if len(subject.Carried) > 0 {
		facts = append(facts, factf("carried", "%s, from the working tree", some(subject.Carried)))
	}
	switch {
	case subject.IgnoredTruncated && len(subject.Ignored) > 0:
		facts = append(facts, factf("ignored", "over %d paths could take part, such as %s",
			len(subject.Ignored), subject.Ignored[0]))
	case len(subject.Ignored) > 0 && subject.Source != record.FromCommit && !subject.Combined():
		facts = append(facts, factf("ignored", "%s: not in the commit, and could take part", some(subject.Ignored)))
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
	case subject.Source == record.FromMerge:
		return at + ", but not alone: " + subject.Note
	case subject.Source == record.FromPatch:
		return fmt.Sprintf("%s with a patch applied, whose SHA-256 starts %.12s", at, subject.Patch)
	case subject.Dirty == nil:
		return at + ", perhaps changed: " + subject.Note
	case *subject.Dirty:
		return at + ", DIRTY: " + subject.Note
	case subject.Source == record.FromCommit:
		return at + ", as committed"
	case subject.Ignored != nil && len(subject.Ignored) == 0:
		return at + ", clean but for dependencies and caches"
	case subject.IgnoredFiles != nil && *subject.IgnoredFiles:
		return at + ", clean but for ignored files"
	}
	return at + ", clean"
}

// some joins the first few of a list, and counts the rest.
func some[T ~string](items []T) string {
	const most = 10
	shown := strings.Join(asStrings(items[:min(len(items), most)]), ", ")
	if len(items) <= most {
		return shown
	}
	return fmt.Sprintf("%s and %d more", shown, len(items)-most)
}

func asStrings[T ~string](items []T) []string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = string(item)
	}
	return words
}
