package ci

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"

	"fornax-acquire-exec/internal/record"
)

// states maps GitHub's statuses and conclusions. Any other word is unknown, which never passes.
var states = map[string]record.CheckState{
	"success": record.CheckSuccess,
	"skipped": record.CheckSkipped, "neutral": record.CheckSkipped,
	"failure": record.CheckFailure, "error": record.CheckFailure, "timed_out": record.CheckFailure, "startup_failure": record.CheckFailure,
	"cancelled":       record.CheckCancelled,
	"action_required": record.CheckAwaitingApproval, "waiting": record.CheckAwaitingApproval,
	"queued": record.CheckPending, "in_progress": record.CheckPending, "requested": record.CheckPending, "pending": record.CheckPending,
}

type check struct {
	record.Check
	id int64
	// job is the same for the runs that can supersede one another.
	job string
	// parent is a check run's workflow run. A workflow run with jobs proves nothing that they do not.
	parent  *check
	hasJobs bool
	// suite, started and ended tell two jobs of one name that ran side by side from a job and its re-run.
	suite          int64
	started, ended time.Time
	// successor is the newer run that supersedes this one.
	successor *check
}

func newCheck(source record.CISource, id int64, name, status, conclusion, url string) *check {
	c := &check{id: id, Check: record.Check{Name: name, Source: source, Reported: status, URL: url}}
	if status == "completed" {
		c.Reported = conclusion
	}
	c.State = cmp.Or(states[c.Reported], record.CheckUnknown)
	if status != "completed" && (c.State == record.CheckSuccess || c.State == record.CheckSkipped) {
		c.State = record.CheckUnknown
	}
	return c
}

// checks puts the sources together, the most alarming first.
func (l lists) checks(ignored []string) []*check {
	var all []*check
	suites := map[int64]*check{}
	for _, run := range l.workflows {
		c := newCheck(record.WorkflowRuns, run.GetID(), run.GetName(), run.GetStatus(), run.GetConclusion(), run.GetHTMLURL())
		if run.GetWorkflowID() != 0 {
			c.job = fmt.Sprintf("workflow %d %q %q", run.GetWorkflowID(), run.GetEvent(), run.GetHeadBranch())
		}
		all, suites[run.GetCheckSuiteID()] = append(all, c), c
	}
	for _, run := range l.runs {
		all = append(all, checkRun(run, suites))
	}
	for _, status := range l.statuses {
		c := newCheck(record.Statuses, status.GetID(), status.GetContext(), "completed", status.GetState(), status.GetTargetURL())
		c.job = "status " + strings.ToLower(c.Name)
		all = append(all, c)
	}
	supersede(all)
	for _, c := range all {
		if !slices.ContainsFunc(ignored, c.named) {
			continue
		}
		// A job that leaves itself out must not wait for the workflow that it keeps running.
		if c.Ignored = true; c.parent != nil && c.parent.State == c.State && !c.Superseded {
			c.parent.Ignored = true
		}
	}
	slices.SortStableFunc(all, func(a, b *check) int { return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Name, b.Name)) })
	return all
}

func checkRun(run *github.CheckRun, suites map[int64]*check) *check {
	c := newCheck(record.CheckRuns, run.GetID(), run.GetName(), run.GetStatus(), run.GetConclusion(), cmp.Or(run.GetHTMLURL(), run.GetDetailsURL()))
	suite := run.GetCheckSuite().GetID()
	if c.suite, c.started, c.ended = suite, run.GetStartedAt().Time, run.GetCompletedAt().Time; suite == 0 {
		return c
	}
	// Without its workflow, only the suite shows that two jobs of one name are the same job.
	scope := fmt.Sprint("suite ", suite)
	if c.parent = suites[suite]; c.parent != nil {
		scope, c.Workflow, c.parent.hasJobs = cmp.Or(c.parent.job, scope), c.parent.Name, true
	}
	c.job = fmt.Sprintf("job %d %s %q", run.GetApp().GetID(), scope, c.Name)
	return c
}

// supersede marks all but the newest run of each job. A skipped run did nothing, so it replaces nothing.
func supersede(all []*check) {
	newest := map[string]*check{}
	for _, c := range all {
		if known := newest[c.job]; c.job != "" && c.Reported != "skipped" && (known == nil || c.id > known.id) {
			newest[c.job] = c
		}
	}
	for _, c := range all {
		if known := newest[c.job]; known != nil && known.id > c.id && !c.ranBeside(known) {
			c.successor, c.Superseded = known, true
		}
	}
	for _, c := range all {
		// The new run may not have reached this job yet, and a matrix that was cancelled early has other names.
		if c.parent != nil && c.parent.successor != nil && (c.parent.successor.State == record.CheckPending || c.State == record.CheckCancelled) {
			c.Superseded = true
		}
	}
}

func (c *check) ranBeside(newer *check) bool {
	return c.suite == newer.suite && !newer.started.IsZero() && !c.started.IsZero() && (c.ended.IsZero() || newer.started.Before(c.ended))
}

func (c *check) named(name string) bool {
	return c.Name == name || c.Source == record.Statuses && strings.EqualFold(c.Name, name)
}

func (c *check) rank() int {
	if !c.Counts() {
		return len(record.CheckStates)
	}
	return slices.Index(record.CheckStates, c.State)
}

// judge gives the verdict. Only the last case is a pass.
func judge(checks []*check, required []string, unread []record.Unread) record.Result {
	checks = slices.DeleteFunc(slices.Clone(checks), func(c *check) bool { return !c.Counts() })
	names := map[record.CheckState][]string{}
	for _, c := range checks {
		if c.State != record.CheckSuccess || !c.hasJobs {
			names[c.State] = append(names[c.State], c.Name)
		}
	}
	unmet := slices.DeleteFunc(slices.Clone(required), func(name string) bool {
		return slices.ContainsFunc(checks, func(c *check) bool { return c.named(name) }) &&
			!slices.ContainsFunc(checks, func(c *check) bool { return c.named(name) && c.State != record.CheckSuccess })
	})
	for _, alarm := range []struct {
		state  record.CheckState
		reason record.Reason
		words  string
	}{
		{record.CheckFailure, record.ChecksFailed, "failed"},
		{record.CheckCancelled, record.ChecksCancelled, "cancelled"},
		{record.CheckAwaitingApproval, record.Pending, "awaiting approval or action"},
		{record.CheckPending, record.Pending, "pending"},
		{record.CheckUnknown, record.Incomplete, "stale or in an unknown state"},
	} {
		if found := names[alarm.state]; len(found) > 0 {
			return record.Because(alarm.reason, "%s %s: %s", record.Plural(len(found), "check"), alarm.words, some(found))
		}
	}
	passed := len(names[record.CheckSuccess])
	switch {
	case len(unread) > 0:
		return record.Because(record.Incomplete, "nothing seen has failed, but %s could not be read: %s", unread[0].Source, unread[0].Error).
			Try("use a token that can read it, or leave it out of ci_sources")
	case passed == 0:
		return record.Because(record.NoChecks, "no check has run on this commit (%d skipped)", len(names[record.CheckSkipped])).
			Try("if CI has not started yet, use --wait")
	case len(unmet) > 0:
		return record.Because(record.Incomplete, "required, but missing or skipped: %s", some(unmet))
	}
	return record.Because(record.Passed, "%s passed", record.Plural(passed, "check"))
}

func some(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
