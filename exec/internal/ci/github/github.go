// Package github reads a repository on GitHub or GitHub Enterprise Server.
package github

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	api "github.com/google/go-github/v60/github"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/internal/record"
)

// TokenVariables lists, in order, where the token for an API may be.
func TokenVariables(apiURL string) []string {
	address, err := url.Parse(apiURL)
	if err == nil && strings.EqualFold(address.Hostname(), "api.github.com") {
		return []string{"GITHUB_TOKEN", "GH_TOKEN"}
	}
	return []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"}
}

// Header asks for the version of the API that go-github v60 was written for, in our own requests too.
func Header() http.Header {
	return http.Header{"X-Github-Api-Version": {"2022-11-28"}}
}

// Repository is a forge.Repository.
type Repository struct {
	client  *rest.Client
	owner   string
	name    string
	sources []record.CISource
}

// New returns the client's repository, of which it reads the given sources.
func New(client *rest.Client, sources []record.CISource) *Repository {
	owner, name, _ := strings.Cut(client.Repository, "/")
	return &Repository{client: client, owner: owner, name: name, sources: sources}
}

// api returns a new client each time: an old one makes up replies from the rate limit that it remembers.
func (r *Repository) api() *api.Client {
	client := api.NewClient(r.client.HTTP())
	client.BaseURL = r.client.Base
	client.UserAgent = rest.UserAgent
	return client
}

// path is for the requests that go-github cannot make or decode.
func (r *Repository) path(below string) string {
	return "repos/" + r.client.Repository + "/" + below
}

// PullRequest implements forge.Repository.
func (r *Repository) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	pull, _, err := r.api().PullRequests.Get(ctx, r.owner, r.name, number)
	if err != nil {
		return forge.PullRequest{}, r.client.Fault(err)
	}
	found := forge.PullRequest{HeadSHA: pull.GetHead().GetSHA(), BaseBranch: pull.GetBase().GetRef()}
	// After the merge, this field names a commit of the base branch.
	if !pull.GetMerged() {
		found.TestMergeSHA = pull.GetMergeCommitSHA()
	}
	return found, nil
}

// Resolve implements forge.Repository.
func (r *Repository) Resolve(ctx context.Context, commit record.Commit) (forge.Resolution, error) {
	sha, reply, err := r.api().Repositories.GetCommitSHA1(ctx, r.owner, r.name, string(commit), "")
	status := rest.StatusOf(err)
	switch {
	case status == http.StatusForbidden && commit.Full():
		// A token may read checks and not contents. A full SHA needs no resolving.
		return forge.Resolution{SHA: string(commit)}, nil
	case status == http.StatusUnprocessableEntity, status == http.StatusConflict:
		return forge.Resolution{}, r.client.UnknownCommit(err)
	case err != nil:
		return forge.Resolution{}, r.client.Fault(err)
	}
	resolution := forge.Resolution{SHA: strings.TrimSpace(sha)}
	if redirected := reply.Request.Response != nil; redirected {
		repository, _, _ := r.api().Repositories.Get(ctx, r.owner, r.name) // the path will do for a name
		resolution.AnsweredAs = cmp.Or(repository.GetFullName(), reply.Request.URL.Path)
	}
	return resolution, nil
}
