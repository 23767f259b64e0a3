package report

import (
	"fmt"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// mostLogLines is how much of the end of a job's or a service's log is shown.
const mostLogLines = 20

func ciFacts(ci *document.CI) []fact {
	if ci == nil {
		return nil
	}
	var facts []fact
	if ci.Commit != "" {
		facts = append(facts, factf("commit", "%s of %s", ci.Commit, ci.Repository))
	}
	if ci.PullRequest != 0 {
		facts = append(facts, factf("request", "%s#%d", ci.Repository, ci.PullRequest))
	}
	if len(ci.RequiredBy) > 0 {
		demanded := record.Plural(len(ci.Requirements), "requirement")
		facts = append(facts, factf("rules", "%s, from %s", demanded, some(ci.RequiredBy)))
	}
	if ci.AnsweredAs != "" {
		facts = append(facts, factf("renamed", "%s answered as %s", ci.Forge.Title(), ci.AnsweredAs))
	}
	return facts
}

// alarming reports whether a check is among those that made the verdict a failure.
func alarming(check document.Check) bool {
	return check.Counts() && (check.State == document.CheckFailure || check.State == document.CheckCancelled)
}

// unsettled reports whether a check stands between the commit and a pass.
func unsettled(check document.Check) bool {
	return check.Counts() && check.State != document.CheckSuccess && check.State != document.CheckSkipped
}

func checkName(check document.Check) string {
	if check.Workflow == "" {
		return check.Name
	}
	return check.Workflow + " / " + check.Name
}

// describeCheck is a check's name, what set it off and, if it does not count, why.
func describeCheck(check document.Check) string {
	text := checkName(check)
	if check.Event != "" {
		text += ", on " + check.Event
	}
	if !check.Counts() {
		text += fmt.Sprintf(" (%s)", check.WhyNotCounted())
	}
	return text
}

// explanation is what the forge said of a failed check, a line at a time.
func explanation(check document.Check) []string {
	const mostAnnotationLines = 5
	failure := check.Failure
	if failure == nil {
		return nil
	}
	var said []string
	if failure.Step != "" {
		said = append(said, "step: "+failure.Step)
	}
	said = append(said, lines(failure.Summary)...)
	for _, annotation := range failure.Annotations {
		said = append(said, firstLines(annotation.String(), mostAnnotationLines)...)
	}
	for _, missing := range failure.Unavailable {
		said = append(said, "unavailable: "+missing)
	}
	for _, line := range lastLines(failure.Log, mostLogLines) {
		said = append(said, "| "+line)
	}
	return said
}
