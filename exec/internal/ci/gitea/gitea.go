// Package gitea reads a repository on Gitea or Forgejo, where every check is a commit status.
package gitea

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
var Sources = []record.CISource{record.Statuses}

// Repository is a forge.Repository.
type Repository struct {
	client *rest.Client
}

// New returns the client's repository.
func New(client *rest.Client) *Repository { return &Repository{client: client} }

func (r *Repository) path(format string, args ...any) string {
	return "repos/" + r.client.Repository + fmt.Sprintf(format, args...)
}

// PullRequest implements forge.Repository.
func (r *Repository) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	type end struct {
		SHA string `json:"sha"`
		Ref string `json:"ref"`
	}
	type pullRequest struct {
		Head end `json:"head"`
		Base end `json:"base"`
	}
	pull, _, err := rest.Get[pullRequest](ctx, r.client, r.path("/pulls/%d", number))
	return forge.PullRequest{HeadSHA: pull.Head.SHA, BaseBranch: pull.Base.Ref}, err
}

// Resolve implements forge.Repository.
func (r *Repository) Resolve(ctx context.Context, commit record.Commit) (forge.Resolution, error) {
	type answer struct {
		SHA string `json:"sha"`
	}
	path := r.path("/git/commits/%s?stat=false&verification=false&files=false", commit)
	found, reply, err := rest.Get[answer](ctx, r.client, path)
	if rest.StatusOf(err) == http.StatusNotFound {
		// A missing commit and a repository that is hidden from us get the same answer.
		if _, nameErr := r.presentName(ctx); nameErr == nil {
			return forge.Resolution{}, r.client.UnknownCommit(err)
		}
	}
	resolution := forge.Resolution{SHA: found.SHA}
	if reply.Redirected {
		name, _ := r.presentName(ctx) // the redirect is worth recording without it
		resolution.AnsweredAs = cmp.Or(name, "another name")
	}
	return resolution, err
}

func (r *Repository) presentName(ctx context.Context) (string, error) {
	type repository struct {
		FullName string `json:"full_name"`
	}
	found, _, err := rest.Get[repository](ctx, r.client, r.path(""))
	return found.FullName, err
}

// Requirements implements forge.Repository. The branch shows its protection to anyone who can read the code.
func (r *Repository) Requirements(ctx context.Context, name string) ([]forge.Requirement, error) {
	type branch struct {
		Enabled  *bool    `json:"enable_status_check"`
		Patterns []string `json:"status_check_contexts"`
	}
	found, _, err := rest.Get[branch](ctx, r.client, r.path("/branches/%s", url.PathEscape(name)))
	switch {
	case err != nil:
		return nil, err
	case found.Enabled == nil:
		return nil, r.client.Fault(errors.New("the branch does not say whether it requires checks"))
	case !*found.Enabled:
		return nil, nil
	case len(found.Patterns) > maxPatterns:
		return nil, record.Because(record.Incomplete, "it is past the limit of %d patterns", maxPatterns)
	case len(found.Patterns) == 0:
		found.Patterns = []string{"*"}
	}
	var required []forge.Requirement
	for _, glob := range found.Patterns {
		pattern, err := compileGlob(glob)
		if err != nil {
			return required, err
		}
		requirement := document.Requirement{Kind: document.RequiredPattern, Name: glob}
		required = append(required, forge.Requirement{Requirement: requirement, Pattern: pattern})
	}
	return required, nil
}
