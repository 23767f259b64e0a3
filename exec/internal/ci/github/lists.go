package github

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	api "github.com/google/go-github/v60/github"

	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

const (
	// listCap is the most workflow runs that GitHub lists, and the most suites whose check runs it lists.
	listCap = 1000
	// manySuites is the number of suites with runs from which it is worth asking how many there are in all.
	manySuites = 500
)

// A workflowRun has a field that go-github v60 lacks.
type workflowRun struct {
	api.WorkflowRun
	Path string `json:"path"`
}

// page checks what every list's reply must have. An item that names no commit is taken to be ours.
func page[T any](items []*T, total *int, more bool, isOurs func(*T) bool) (rest.Page[*T], error) {
	isForeign := func(item *T) bool { return item == nil || !isOurs(item) }
	if total == nil || *total < 0 || slices.ContainsFunc(items, isForeign) {
		return rest.Page[*T]{}, rest.ErrNotAList
	}
	return rest.Page[*T]{Items: items, Total: *total, More: more}, nil
}

func names(sha string, commit record.Commit) bool {
	return sha == "" || sha == string(commit)
}

func (r *Repository) checkRuns(ctx context.Context, commit record.Commit) ([]*api.CheckRun, error) {
	get := func(ctx context.Context, number, size int) (rest.Page[*api.CheckRun], error) {
		options := &api.ListCheckRunsOptions{
			Filter:      new("all"),
			ListOptions: api.ListOptions{Page: number, PerPage: size},
		}
		list, reply, err := r.api().Checks.ListCheckRunsForRef(ctx, r.owner, r.name, string(commit), options)
		if err != nil || list == nil {
			return rest.Page[*api.CheckRun]{}, r.notAList(err)
		}
		isOurs := func(run *api.CheckRun) bool { return names(run.GetHeadSHA(), commit) }
		found, err := page(list.CheckRuns, list.Total, rest.LinksToNext(reply.Header), isOurs)
		for _, run := range found.Items {
			// The rest of the output is large, and of no use to us.
			run.Output = &api.CheckRunOutput{Title: new(run.GetOutput().GetTitle())}
			run.PullRequests = nil
		}
		return found, r.client.Fault(err)
	}
	id := func(run *api.CheckRun) string { return strconv.FormatInt(run.GetID(), 10) }
	runs, err := rest.List[*api.CheckRun]{Get: get, ID: id}.Read(ctx, r.client)
	if err != nil {
		return runs, err
	}
	return runs, r.checkSuiteCap(ctx, commit, runs)
}

// checkSuiteCap fails if older suites were left out, of which the list of check runs itself gives no sign.
func (r *Repository) checkSuiteCap(ctx context.Context, commit record.Commit, runs []*api.CheckRun) error {
	suites := map[int64]bool{}
	for _, run := range runs {
		suites[run.GetCheckSuite().GetID()] = true
	}
	if len(suites) >= listCap {
		return rest.Capped(listCap, "check suites")
	}
	if len(suites) < manySuites {
		return nil
	}
	options := &api.ListCheckSuiteOptions{ListOptions: api.ListOptions{PerPage: 1}}
	list, _, err := r.api().Checks.ListCheckSuitesForRef(ctx, r.owner, r.name, string(commit), options)
	if err != nil || list == nil || list.Total == nil {
		return r.notAList(err)
	}
	if *list.Total > listCap {
		return rest.Capped(listCap, "check suites")
	}
	return nil
}

func (r *Repository) statuses(ctx context.Context, commit record.Commit) ([]*api.RepoStatus, error) {
	var combined string // what the first page of the last reading says of the whole
	get := func(ctx context.Context, number, size int) (rest.Page[*api.RepoStatus], error) {
		options := &api.ListOptions{Page: number, PerPage: size}
		list, reply, err := r.api().Repositories.GetCombinedStatus(ctx, r.owner, r.name, string(commit), options)
		if err != nil || list == nil || !names(list.GetSHA(), commit) {
			return rest.Page[*api.RepoStatus]{}, r.notAList(err)
		}
		if number == 1 {
			combined = list.GetState()
		}
		isOurs := func(*api.RepoStatus) bool { return true }
		found, err := page(list.Statuses, list.TotalCount, rest.LinksToNext(reply.Header), isOurs)
		return found, r.client.Fault(err)
	}
	id := func(status *api.RepoStatus) string { return fmt.Sprint(status.GetID(), " ", status.GetContext()) }
	statuses, err := rest.List[*api.RepoStatus]{Get: get, ID: id}.Read(ctx, r.client)
	if err != nil {
		return statuses, err
	}
	failed := func(status *api.RepoStatus) bool { return states[status.GetState()] == document.CheckFailure }
	if states[combined] == document.CheckFailure && !slices.ContainsFunc(statuses, failed) {
		return statuses, r.client.Fault(rest.ErrHiddenFailure)
	}
	return statuses, nil
}

func (r *Repository) workflowRuns(ctx context.Context, commit record.Commit) ([]*workflowRun, error) {
	type reply struct {
		Total *int           `json:"total_count"`
		Runs  []*workflowRun `json:"workflow_runs"`
	}
	get := func(ctx context.Context, number, size int) (rest.Page[*workflowRun], error) {
		path := r.path(fmt.Sprintf("actions/runs?head_sha=%s&page=%d&per_page=%d", commit, number, size))
		list, meta, err := rest.Get[reply](ctx, r.client, path)
		if err != nil {
			return rest.Page[*workflowRun]{}, err
		}
		isOurs := func(run *workflowRun) bool { return names(run.GetHeadSHA(), commit) }
		found, err := page(list.Runs, list.Total, rest.LinksToNext(meta.Header), isOurs)
		return found, r.client.Fault(err)
	}
	id := func(run *workflowRun) string { return strconv.FormatInt(run.GetID(), 10) }
	return rest.List[*workflowRun]{Get: get, ID: id, Cap: listCap}.Read(ctx, r.client)
}

// jobs lists the jobs of every attempt of a workflow run.
func (r *Repository) jobs(ctx context.Context, runID int64) ([]*api.WorkflowJob, error) {
	get := func(ctx context.Context, number, size int) (rest.Page[*api.WorkflowJob], error) {
		options := &api.ListWorkflowJobsOptions{
			Filter:      "all",
			ListOptions: api.ListOptions{Page: number, PerPage: size},
		}
		list, reply, err := r.api().Actions.ListWorkflowJobs(ctx, r.owner, r.name, runID, options)
		if err != nil || list == nil {
			return rest.Page[*api.WorkflowJob]{}, r.notAList(err)
		}
		isOurs := func(*api.WorkflowJob) bool { return true }
		found, err := page(list.Jobs, list.TotalCount, rest.LinksToNext(reply.Header), isOurs)
		return found, r.client.Fault(err)
	}
	id := func(job *api.WorkflowJob) string { return strconv.FormatInt(job.GetID(), 10) }
	return rest.List[*api.WorkflowJob]{Get: get, ID: id}.Read(ctx, r.client)
}

// notAList is err if there is one. go-github gives none for an empty reply.
func (r *Repository) notAList(err error) error {
	if err == nil {
		return r.client.Fault(rest.ErrNotAList)
	}
	return r.client.Fault(err)
}
