package report

import (
	"fmt"

	"fornax-acquire-exec/internal/record"
)

// mostLogLines is how much of the end of a job's or a service's log is shown.
const mostLogLines = 20

func ciFacts(ci *record.CI) []fact {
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
func alarming(check record.Check) bool {
	return check.Counts() && (check.State == record.CheckFailure || check.State == record.CheckCancelled)
}

// unsettled reports whether a check stands between the commit and a pass.
func unsettled(check record.Check) bool {
	return check.Counts() && check.State != record.CheckSuccess && check.State != record.CheckSkipped
}

func checkName(check record.Check) string {
	if check.Workflow == "" {
		return check.Name
	}
	return check.Workflow + " / " + check.Name
}

// describeCheck is a check's name, what set it off and, if it does not count, why.
func describeCheck(check record.Check) string {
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
func explanation(check record.Check) []string {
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
