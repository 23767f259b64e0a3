package gitea

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// runsPath is in the address of each page of Actions.
const runsPath = "/actions/runs/"

var errNoJob = errors.New("no job of Actions has this status")

// An actionsItem is a run or a job.
type actionsItem struct {
	ID      int64  `json:"id"`
	HTMLURL string `json:"html_url"`
	Steps   []step `json:"steps"`
}

type step struct {
	Name       string `json:"name"`
	Conclusion string `json:"conclusion"`
}

// Explain implements forge.Repository. Only a status of Actions has more to it than a description.
func (r *Repository) Explain(ctx context.Context, failure forge.Failure) document.CheckFailureDetail {
	check := failure.Check
	detail := check.Known
	if !strings.Contains(check.URL, runsPath) {
		return detail
	}
	job, err := r.jobOf(ctx, failure.Commit, check)
	if err != nil {
		detail.Lacks("step and log", err)
		return detail
	}
	detail.Step = failedStep(job.Steps)
	if failure.WithLog {
		detail.Log, err = r.client.Log(ctx, r.path("/actions/jobs/%d/logs", job.ID))
		detail.Lacks("log", err)
	}
	return detail
}

// jobOf goes by the address of the job's page, which is all that a status says of it. That has other
// numbers in it than the API's.
func (r *Repository) jobOf(ctx context.Context, commit record.Commit, check *forge.Check) (actionsItem, error) {
	wanted := pageOf(check.URL)
	runs, err := r.actionsItems(ctx, r.path("/actions/runs?head_sha=%s&", commit))
	if err != nil {
		return actionsItem{}, err
	}
	hasTheJob := func(run actionsItem) bool { return strings.HasPrefix(wanted, pageOf(run.HTMLURL)+"/") }
	at := slices.IndexFunc(runs, hasTheJob)
	if at < 0 {
		return actionsItem{}, errNoJob
	}
	jobs, err := r.actionsItems(ctx, r.path("/actions/runs/%d/jobs?", runs[at].ID))
	if err != nil {
		return actionsItem{}, err
	}
	at = slices.IndexFunc(jobs, func(job actionsItem) bool { return pageOf(job.HTMLURL) == wanted })
	if at < 0 {
		return actionsItem{}, errNoJob
	}
	return jobs[at], nil
}

func pageOf(address string) string {
	_, page, _ := strings.Cut(address, runsPath)
	return page
}

// actionsItems takes a path to which a parameter can be appended.
func (r *Repository) actionsItems(ctx context.Context, path string) ([]actionsItem, error) {
	type list struct {
		Total int           `json:"total_count"`
		Runs  []actionsItem `json:"workflow_runs"`
		Jobs  []actionsItem `json:"jobs"`
	}
	get := func(ctx context.Context, number, size int) (rest.Page[actionsItem], error) {
		paging := "page=" + strconv.Itoa(number) + "&limit=" + strconv.Itoa(size)
		found, _, err := rest.Get[list](ctx, r.client, path+paging)
		return rest.Page[actionsItem]{Items: slices.Concat(found.Runs, found.Jobs), Total: found.Total}, err
	}
	id := func(item actionsItem) string { return strconv.FormatInt(item.ID, 10) }
	return rest.List[actionsItem]{Get: get, ID: id}.Read(ctx, r.client)
}

// failedStep finds none on Gitea 1.25, whose API lists no steps.
func failedStep(steps []step) string {
	for _, s := range steps {
		if s.Conclusion == "failure" {
			return s.Name
		}
	}
	return ""
}
