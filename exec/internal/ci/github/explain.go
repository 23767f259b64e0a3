package github

import (
	"context"
	"errors"
	"fmt"
	"strings"

	api "github.com/google/go-github/v60/github"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

var errNotAJob = errors.New("it is not a job of GitHub Actions")

// Explain implements forge.Repository.
func (r *Repository) Explain(ctx context.Context, failure forge.Failure) document.CheckFailureDetail {
	check := failure.Check
	detail := check.Known
	if check.Source != record.CheckRuns {
		return detail
	}
	annotations, err := r.annotations(ctx, check.ID)
	detail.Annotations = annotations
	detail.Lacks("annotations", err)

	job, err := r.jobOf(ctx, check)
	if err != nil {
		// Another app's check has no steps to miss.
		if check.Run != nil || failure.WithLog {
			detail.Lacks("step and log", err)
		}
		return detail
	}
	detail.Step = failedStep(job)
	if failure.WithLog {
		detail.Log, err = r.client.Log(ctx, r.path(fmt.Sprintf("actions/jobs/%d/logs", job.GetID())))
		detail.Lacks("log", err)
	}
	return detail
}

// annotations returns the first page of them, failures first.
func (r *Repository) annotations(ctx context.Context, checkRun int64) ([]document.Annotation, error) {
	options := &api.ListOptions{PerPage: 100}
	found, _, err := r.api().Checks.ListCheckRunAnnotations(ctx, r.owner, r.name, checkRun, options)
	var failures, others []document.Annotation
	for _, item := range found {
		annotation := document.Annotation{
			Path:    item.GetPath(),
			Line:    max(item.GetStartLine(), 0),
			Level:   item.GetAnnotationLevel(),
			Title:   item.GetTitle(),
			Message: item.GetMessage(),
		}
		if annotation.Level == "failure" {
			failures = append(failures, annotation)
		} else {
			others = append(others, annotation)
		}
	}
	return append(failures, others...), r.client.Fault(err)
}

// jobOf finds the job that a check run shows: under the same ID, or else among its workflow run's.
func (r *Repository) jobOf(ctx context.Context, check *forge.Check) (*api.WorkflowJob, error) {
	job, _, err := r.api().Actions.GetWorkflowJobByID(ctx, r.owner, r.name, check.ID)
	if err == nil && checkRunID(job) == check.ID {
		return job, nil
	}
	if check.Run == nil && err != nil {
		return nil, r.client.Fault(err)
	}
	if check.Run == nil {
		return nil, errNotAJob
	}
	jobs, err := r.jobs(ctx, check.Run.ID)
	for _, job := range jobs {
		if checkRunID(job) == check.ID {
			return job, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return nil, errNotAJob
}

func failedStep(job *api.WorkflowJob) string {
	for _, step := range job.Steps {
		state := states[step.GetConclusion()]
		if state == document.CheckFailure || state == document.CheckCancelled {
			return strings.TrimSpace(step.GetName())
		}
	}
	return ""
}
