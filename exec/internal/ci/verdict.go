package ci

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// blockingStates lists the states that stand in the way of a pass, in the order in which they decide.
var blockingStates = []struct {
	state  document.CheckState
	reason record.Reason
	words  string
}{
	{document.CheckFailure, record.ChecksFailed, "failed"},
	{document.CheckCancelled, record.ChecksCancelled, "cancelled"},
	{document.CheckAwaitingApproval, record.Pending, "awaiting approval or action"},
	{document.CheckPending, record.Pending, "pending"},
	{document.CheckUnknown, record.Incomplete, "stale or in an unknown state"},
}

// classify marks the checks that do not count, and puts the worst first.
func classify(checks []*forge.Check, d demands) []*forge.Check {
	markReruns(checks)
	for _, c := range checks {
		c.Relevance = d.relevanceOf(c)
		if c.VetoOnly && !blocksPass(c) {
			c.Relevance = forge.Unrelated
		}
		c.Unrelated = c.Relevance == forge.Unrelated
		c.Optional = c.Optional && !d.names(c)
		if !slices.ContainsFunc(d.ignored, c.Named) {
			continue
		}
		c.Ignored = true
		// A job that leaves itself out must not wait for the run that it keeps going.
		if c.Run != nil && c.Run.State == c.State && !c.Superseded && !c.Optional {
			c.Run.Ignored = true
		}
	}
	slices.SortStableFunc(checks, func(a, b *forge.Check) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name))
	})
	return checks
}

func rank(c *forge.Check) int {
	if !c.Counts() {
		return len(document.CheckStates)
	}
	return slices.Index(document.CheckStates, c.State)
}

func counted(checks []*forge.Check) []*forge.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c *forge.Check) bool { return !c.Counts() })
}

// judge gives the verdict on classified checks. Only its last line is a pass.
func judge(checks []*forge.Check, d demands, faults []unread) record.Result {
	byState := tally(checks)
	for _, blocking := range blockingStates {
		if found := byState[blocking.state]; len(found) > 0 {
			count := record.Plural(len(found), "check")
			return record.Because(blocking.reason, "%s %s: %s", count, blocking.words, some(namesOf(found)))
		}
	}
	if len(faults) > 0 {
		return incomplete(faults[0])
	}
	passed := byState[document.CheckSuccess]
	if !slices.ContainsFunc(passed, func(c *forge.Check) bool { return c.Relevance == forge.Direct }) {
		return noProof(checks, byState)
	}
	if unmet := d.unmet(checks); len(unmet) > 0 {
		result := record.Because(record.Incomplete, "required, but missing or skipped: %s", some(unmet))
		if len(d.byBranch) > 0 {
			return result.Try("--wait waits for a missing check, and --ignore-check excuses a branch's skipped one")
		}
		return result
	}
	return record.Because(record.Passed, "%s passed", record.Plural(len(passed), "check"))
}

// tally groups the checks that count. A green run proves nothing that its jobs do not, so it is left out.
func tally(checks []*forge.Check) map[document.CheckState][]*forge.Check {
	jobs := jobsByRun(checks)
	byState := map[document.CheckState][]*forge.Check{}
	for _, c := range counted(checks) {
		if c.State != document.CheckSuccess || len(jobs[c]) == 0 {
			byState[c.State] = append(byState[c.State], c)
		}
	}
	return byState
}

func incomplete(u unread) record.Result {
	result := record.Because(record.Incomplete, "nothing seen has failed, but %s could not be read: %s",
		u.source, u.fault.Message)
	if u.source == record.BranchRules && u.fault.Reason == record.NoAccess {
		return result.Try("%s; or name the checks with --commit and --require", u.fault.Hint)
	}
	// No hint says to leave the source out: that would pass whatever it holds.
	return result.Try("%s", u.fault.Hint)
}

func noProof(checks []*forge.Check, byState map[document.CheckState][]*forge.Check) record.Result {
	var events []string
	for _, c := range checks {
		if c.Relevance != forge.Direct && c.Event != "" && c.Source != record.Jobs {
			events = append(events, c.Event)
		}
	}
	slices.Sort(events)
	events = slices.Compact(events)
	skipped := len(byState[document.CheckSkipped])
	if len(events) == 0 {
		return record.Because(record.NoChecks, "no check has run on this commit (%d skipped)", skipped).
			Try("if CI has not started yet, use --wait")
	}
	return record.Because(record.NoChecks, "no check has tested this commit (%d skipped); runs for %s prove nothing",
		skipped, some(events)).
		Try("if CI has not started yet, use --wait; a pull request with a conflict starts none; " +
			"--require NAME makes such a run count")
}

func namesOf(checks []*forge.Check) []string {
	var names []string
	for _, c := range checks {
		if c.Rerunning {
			names = append(names, c.Name+" (being rerun)")
		} else {
			names = append(names, c.Name)
		}
	}
	return names
}

func some(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
