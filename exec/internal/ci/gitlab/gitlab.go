// Package gitlab reads a project on GitLab.
package gitlab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// Sources lists what Checks reads.
var Sources = []record.CISource{record.Pipelines, record.Jobs}

// Repository is a forge.Repository.
type Repository struct {
	client *rest.Client
}

// New returns the client's project.
func New(client *rest.Client) *Repository { return &Repository{client: client} }

// path names the project by its whole path as one segment, so that groups may nest.
func (r *Repository) path(format string, args ...any) string {
	return "projects/" + url.PathEscape(r.client.Repository) + fmt.Sprintf(format, args...)
}

type project struct {
	Path                string `json:"path_with_namespace"`
	PipelineMustSucceed *bool  `json:"only_allow_merge_if_pipeline_succeeds"`
}

type commit struct {
	SHA     string   `json:"id"`
	Parents []string `json:"parent_ids"`
}

type mergeRequest struct {
	SHA          string    `json:"sha"`
	TargetBranch string    `json:"target_branch"`
	ProjectID    int64     `json:"project_id"`
	HeadPipeline *pipeline `json:"head_pipeline"`
}

func (r *Repository) project(ctx context.Context) (project, error) {
	found, _, err := rest.Get[project](ctx, r.client, r.path(""))
	return found, err
}

func (r *Repository) commit(ctx context.Context, sha record.Commit) (commit, rest.Reply, error) {
	return rest.Get[commit](ctx, r.client, r.path("/repository/commits/%s?stats=false", sha))
}

func (r *Repository) mergeRequest(ctx context.Context, number int) (mergeRequest, error) {
	found, _, err := rest.Get[mergeRequest](ctx, r.client, r.path("/merge_requests/%d", number))
	return found, err
}

// PullRequest implements forge.Repository. The number is the one that people see, as in !12.
func (r *Repository) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	found, err := r.mergeRequest(ctx, number)
	return forge.PullRequest{HeadSHA: found.SHA, BaseBranch: found.TargetBranch}, err
}

// Resolve implements forge.Repository.
func (r *Repository) Resolve(ctx context.Context, sha record.Commit) (forge.Resolution, error) {
	found, reply, err := r.commit(ctx, sha)
	if rest.StatusOf(err) == http.StatusNotFound {
		// A missing commit and a project that is hidden from us get the same status.
		if _, projectErr := r.project(ctx); projectErr == nil {
			return forge.Resolution{}, r.client.UnknownCommit(err)
		}
	}
	resolution := forge.Resolution{SHA: found.SHA}
	if reply.Redirected {
		moved, _ := r.project(ctx) // the redirect is worth recording without it
		resolution.AnsweredAs = cmp.Or(moved.Path, "another name")
	}
	return resolution, err
}

// Requirements implements forge.Repository. GitLab requires no job by name: a project can only say
// that its pipelines must succeed.
func (r *Repository) Requirements(ctx context.Context, branch string) ([]forge.Requirement, error) {
	path := r.path("/repository/branches/%s", url.PathEscape(branch))
	if _, _, err := rest.Get[struct{}](ctx, r.client, path); err != nil {
		return nil, err
	}
	settings, err := r.project(ctx)
	switch {
	case err != nil:
		return nil, err
	case settings.PipelineMustSucceed == nil:
		return nil, record.Because(record.NoAccess, "the project does not show its merge checks to this reader").
			Try("set %s to a token with the scope read_api", r.client.TokenVariables[0])
	case !*settings.PipelineMustSucceed:
		return nil, nil
	}
	return []forge.Requirement{{Requirement: document.Requirement{Kind: document.RequiredPipeline}}}, nil
}

// Explain implements forge.Repository. GitLab has neither steps nor annotations; the stage stands for the step.
func (r *Repository) Explain(ctx context.Context, failure forge.Failure) document.CheckFailureDetail {
	check := failure.Check
	detail := check.Known
	if !failure.WithLog || check.Source != record.Jobs {
		return detail
	}
	log, err := r.client.Log(ctx, r.path("/jobs/%d/trace", check.ID))
	if rest.StatusOf(err) == http.StatusNotFound {
		err = errors.New("this job has none")
	}
	detail.Log = log
	detail.Lacks("log", err)
	return detail
}

// list reads a paged list from a path to which a parameter can be appended.
func list[T any](ctx context.Context, r *Repository, path string, id func(T) string) ([]T, error) {
	get := func(ctx context.Context, number, size int) (rest.Page[T], error) {
		items, reply, err := rest.Get[[]T](ctx, r.client, fmt.Sprintf("%spage=%d&per_page=%d", path, number, size))
		page := rest.Page[T]{Items: items, Total: rest.TotalIn(reply.Header, "X-Total")}
		page.More = rest.LinksToNext(reply.Header) || page.Total == rest.NoTotal && len(items) == size
		return page, err
	}
	return rest.List[T]{Get: get, ID: id}.Read(ctx, r.client)
}
