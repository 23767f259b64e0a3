package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	api "github.com/google/go-github/v60/github"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// states maps GitHub's statuses and conclusions. Any other word is unknown, which never passes.
var states = map[string]document.CheckState{
	"success":         document.CheckSuccess,
	"skipped":         document.CheckSkipped,
	"neutral":         document.CheckSkipped,
	"failure":         document.CheckFailure,
	"error":           document.CheckFailure,
	"timed_out":       document.CheckFailure,
	"startup_failure": document.CheckFailure,
	"cancelled":       document.CheckCancelled,
	"action_required": document.CheckAwaitingApproval,
	"waiting":         document.CheckAwaitingApproval,
	"queued":          document.CheckPending,
	"in_progress":     document.CheckPending,
	"requested":       document.CheckPending,
	"pending":         document.CheckPending,
}

// lists is what the sources returned.
type lists struct {
	checkRuns    []*api.CheckRun
	statuses     []*api.RepoStatus
	workflowRuns []*workflowRun
	// attempts maps a check run's ID to its attempt, for workflow runs that have had several.
	attempts map[int64]int
}

// Checks implements forge.Repository.
func (r *Repository) Checks(ctx context.Context, target forge.Target) forge.Listing {
	listing := r.checksOf(ctx, target.Commit)
	if target.PullRequest != 0 {
		r.addMerges(ctx, target, &listing)
	}
	return listing
}

func (r *Repository) checksOf(ctx context.Context, commit record.Commit) forge.Listing {
	var found lists
	var checkRunsErr, statusesErr, workflowRunsErr error
	var group sync.WaitGroup
	if slices.Contains(r.sources, record.Statuses) {
		group.Go(func() { found.statuses, statusesErr = r.statuses(ctx, commit) })
	}
	if slices.Contains(r.sources, record.CheckRuns) {
		found.checkRuns, checkRunsErr = r.checkRuns(ctx, commit)
	}
	// Workflow runs are read after the check runs, so that no job is seen without its event.
	if slices.Contains(r.sources, record.WorkflowRuns) {
		found.workflowRuns, workflowRunsErr = r.workflowRuns(ctx, commit)
	}
	if len(found.checkRuns) > 0 {
		found.attempts = r.attempts(ctx, found.workflowRuns)
	}
	group.Wait()

	unread := map[record.CISource]error{
		record.CheckRuns:    checkRunsErr,
		record.Statuses:     statusesErr,
		record.WorkflowRuns: workflowRunsErr,
	}
	maps.DeleteFunc(unread, func(_ record.CISource, err error) bool { return err == nil })
	return forge.Listing{Checks: found.checks(), Unread: unread}
}

// attempts asks which attempt each job of a rerun workflow belongs to. The times stand in for what it cannot learn.
func (r *Repository) attempts(ctx context.Context, runs []*workflowRun) map[int64]int {
	attempts := map[int64]int{}
	for _, run := range runs {
		if run.GetRunAttempt() < 2 {
			continue
		}
		jobs, _ := r.jobs(ctx, run.GetID())
		for _, job := range jobs {
			attempts[checkRunID(job)] = int(job.GetRunAttempt())
		}
	}
	return attempts
}

// checkRunID is the check run that shows a job. The two IDs are usually equal, but GitHub does not promise it.
func checkRunID(job *api.WorkflowJob) int64 {
	id, err := strconv.ParseInt(path.Base(job.GetCheckRunURL()), 10, 64)
	if err != nil {
		return job.GetID()
	}
	return id
}

func (l lists) checks() []*forge.Check {
	// A rerun keeps its run's ID, so only the time says which of two runs is the later.
	slices.SortFunc(l.workflowRuns, func(a, b *workflowRun) int {
		return cmp.Or(a.GetRunStartedAt().Compare(b.GetRunStartedAt().Time), cmp.Compare(a.GetID(), b.GetID()))
	})
	var checks []*forge.Check
	runOfSuite := map[int64]*forge.Check{}
	for order, run := range l.workflowRuns {
		check := fromWorkflowRun(run)
		check.Order = int64(order)
		checks = append(checks, check)
		if run.GetCheckSuiteID() != 0 {
			runOfSuite[run.GetCheckSuiteID()] = check
		}
	}
	for _, run := range l.checkRuns {
		check := fromCheckRun(run, runOfSuite[run.GetCheckSuite().GetID()])
		placeInAttempt(check, l.attempts[check.ID])
		checks = append(checks, check)
	}
	for _, status := range l.statuses {
		checks = append(checks, fromStatus(status))
	}
	return checks
}

func newCheck(source record.CISource, id int64, status, conclusion string) *forge.Check {
	check := &forge.Check{ID: id, Order: id, Finished: status == "completed"}
	check.Source = source
	check.Reported = status
	if check.Finished {
		check.Reported = conclusion
	}
	check.State = cmp.Or(states[check.Reported], document.CheckUnknown)
	harmless := check.State == document.CheckSuccess || check.State == document.CheckSkipped
	if harmless && !check.Finished {
		check.State = document.CheckUnknown
	}
	return check
}

func fromWorkflowRun(run *workflowRun) *forge.Check {
	check := newCheck(record.WorkflowRuns, run.GetID(), run.GetStatus(), run.GetConclusion())
	check.Name = run.GetName()
	check.URL = run.GetHTMLURL()
	check.Event = run.GetEvent()
	check.Attempt = run.GetRunAttempt()
	check.Started = run.GetRunStartedAt().Time
	check.WorkflowFile, _, _ = strings.Cut(run.Path, "@")
	if check.Event != "" {
		check.Relevance, _ = forge.RelevanceOfActionsEvent(check.Event)
	}
	if run.GetWorkflowID() != 0 {
		check.Job = forge.NewJobKey("workflow", run.GetWorkflowID(), check.Event, codeUnderTest(run))
	}
	return check
}

// codeUnderTest tells apart the runs of one commit that may have tested different code: a pull request's
// run tests the merge of its own branch, in its own fork, with its own base.
func codeUnderTest(run *workflowRun) string {
	var bases []string
	if strings.HasPrefix(run.GetEvent(), "pull_request") {
		for _, pull := range run.PullRequests {
			bases = append(bases, pull.GetBase().GetRef())
		}
	}
	slices.Sort(bases)
	fork := run.GetHeadRepository()
	return fmt.Sprintf("%d %q %q %q", fork.GetID(), fork.GetFullName(), run.GetHeadBranch(), bases)
}

// fromCheckRun takes the workflow run of the check run's suite, or nil.
func fromCheckRun(run *api.CheckRun, workflow *forge.Check) *forge.Check {
	check := newCheck(record.CheckRuns, run.GetID(), run.GetStatus(), run.GetConclusion())
	check.Name = run.GetName()
	check.URL = cmp.Or(run.GetHTMLURL(), run.GetDetailsURL())
	check.App = run.GetApp().GetID()
	check.Suite = run.GetCheckSuite().GetID()
	check.Started = run.GetStartedAt().Time
	check.Ended = run.GetCompletedAt().Time
	check.Known.Summary = run.GetOutput().GetTitle()
	if check.Suite == 0 {
		return check
	}
	// Without its workflow, only the suite shows that two jobs of one name are the same job.
	scope := forge.NewJobKey("suite", check.Suite)
	if workflow != nil {
		scope = cmp.Or(workflow.Job, scope)
		check.Run = workflow
		check.Workflow = workflow.Name
		check.Event = workflow.Event
		check.Relevance = workflow.Relevance
	}
	check.Job = forge.NewJobKey("job", scope, check.App, check.Name)
	return check
}

// placeInAttempt takes the job's attempt, or zero if GitHub did not say.
func placeInAttempt(job *forge.Check, attempt int) {
	run := job.Run
	lastSeen := cmp.Or(job.Ended, job.Started)
	switch {
	case run == nil:
	case run.Attempt < 2:
		job.Attempt = run.Attempt
	case attempt != 0:
		job.Attempt = attempt
		job.Leftover = attempt < run.Attempt
	case !lastSeen.IsZero() && !run.Started.IsZero():
		job.Leftover = !lastSeen.After(run.Started)
	case job.State == document.CheckCancelled && run.State == document.CheckSuccess:
		job.Leftover = true // no attempt with a cancelled job succeeds
	default:
		// In doubt, a failure waits for the attempt under way, and stands once that has ended.
		job.Leftover = job.Finished && !run.Finished
	}
}

func fromStatus(status *api.RepoStatus) *forge.Check {
	check := newCheck(record.Statuses, status.GetID(), "completed", status.GetState())
	check.Name = status.GetContext()
	check.URL = status.GetTargetURL()
	check.Started = status.GetCreatedAt().Time
	check.Job = forge.NewJobKey("status", strings.ToLower(check.Name))
	check.Finished = check.State != document.CheckPending
	check.Known.Summary = status.GetDescription()
	return check
}
