package ci

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/google/go-github/v60/github"
	"golang.org/x/sync/errgroup"

	"fornax-acquire-exec/internal/record"
)

const (
	perPage     = 100
	maxPages    = 100 // of one source
	concurrency = 10  // pages of one source
)

// resolve makes the commit a full SHA that the repository has.
func (g *gitHub) resolve(ctx context.Context, found *record.CI) error {
	if g.resolved {
		return nil
	}
	answer, reply, err := call(ctx, g, func(c *github.Client) (string, *github.Response, error) {
		return c.Repositories.GetCommitSHA1(ctx, g.owner, g.name, string(found.Commit), "")
	})
	if err != nil {
		// A token may read checks and not contents. A full SHA needs no resolving.
		if g.resolved = found.Commit.Full() && record.ResultOf(err).Reason == record.NoAccess && reply.StatusCode == http.StatusForbidden; g.resolved {
			return nil
		}
		return err
	}
	full, ok := record.ParseCommit(strings.TrimSpace(answer))
	if !ok || !full.Full() {
		return record.Because(record.GitHubUnavailable, "%s did not answer with a commit SHA", g.base.Host).Try("check github_api_url")
	}
	if !strings.HasPrefix(string(full), string(found.Commit)) {
		return record.Because(record.UnknownCommit, "%s is the name of a branch or tag there, which points at %s", found.Commit, full).Try("give all 40 digits")
	}
	found.Commit, g.resolved = full, true
	if reply.Request.Response != nil { // redirected: the repository was renamed or transferred
		repo, _, _ := call(ctx, g, func(c *github.Client) (*github.Repository, *github.Response, error) {
			return c.Repositories.Get(ctx, g.owner, g.name)
		})
		if found.AnsweredAs = repo.GetFullName(); found.AnsweredAs == "" {
			found.AnsweredAs = reply.Request.URL.Path
		}
	}
	return nil
}

// lists is what the sources returned. One that failed may be partial.
type lists struct {
	runs      []*github.CheckRun
	statuses  []*github.RepoStatus
	workflows []*github.WorkflowRun
}

// A page is one page of any source.
type page[T any] struct {
	items []*T
	total *int
}

// A source is a paged list of T.
type source[T any] struct {
	get func(*github.Client, github.ListOptions) (page[T], *github.Response, error)
	// identify returns what makes an item unique, and the commit that it says it is about.
	identify func(*T) (id, commit string)
}

func (g *gitHub) fetch(ctx context.Context, commit record.Commit, sources []record.CISource) (lists, map[record.CISource]error) {
	var all lists
	sha := string(commit)
	readers := map[record.CISource]func() error{
		record.CheckRuns: source[github.CheckRun]{
			func(c *github.Client, at github.ListOptions) (page[github.CheckRun], *github.Response, error) {
				list, reply, err := c.Checks.ListCheckRunsForRef(ctx, g.owner, g.name, sha, &github.ListCheckRunsOptions{Filter: new("all"), ListOptions: at})
				if list == nil {
					return page[github.CheckRun]{}, reply, err
				}
				for _, run := range list.CheckRuns {
					if run != nil {
						run.Output, run.PullRequests = nil, nil // large, and of no use to us
					}
				}
				return page[github.CheckRun]{list.CheckRuns, list.Total}, reply, err
			},
			func(run *github.CheckRun) (string, string) {
				return strconv.FormatInt(run.GetID(), 10), run.GetHeadSHA()
			},
		}.reader(ctx, g, sha, &all.runs),
		record.Statuses: source[github.RepoStatus]{
			func(c *github.Client, at github.ListOptions) (page[github.RepoStatus], *github.Response, error) {
				list, reply, err := c.Repositories.GetCombinedStatus(ctx, g.owner, g.name, sha, &at)
				if list == nil || list.SHA != nil && *list.SHA != sha {
					return page[github.RepoStatus]{}, reply, err
				}
				return page[github.RepoStatus]{list.Statuses, list.TotalCount}, reply, err
			},
			func(s *github.RepoStatus) (string, string) {
				return strconv.FormatInt(s.GetID(), 10) + s.GetContext(), ""
			},
		}.reader(ctx, g, sha, &all.statuses),
		record.WorkflowRuns: source[github.WorkflowRun]{
			func(c *github.Client, at github.ListOptions) (page[github.WorkflowRun], *github.Response, error) {
				list, reply, err := c.Actions.ListRepositoryWorkflowRuns(ctx, g.owner, g.name, &github.ListWorkflowRunsOptions{HeadSHA: sha, ListOptions: at})
				if list == nil {
					return page[github.WorkflowRun]{}, reply, err
				}
				return page[github.WorkflowRun]{list.WorkflowRuns, list.TotalCount}, reply, err
			},
			func(run *github.WorkflowRun) (string, string) {
				return strconv.FormatInt(run.GetID(), 10), run.GetHeadSHA()
			},
		}.reader(ctx, g, sha, &all.workflows),
	}
	var mu sync.Mutex
	var group sync.WaitGroup
	faults := map[record.CISource]error{}
	for _, name := range sources {
		group.Go(func() {
			err := readers[name]()
			mu.Lock()
			defer mu.Unlock()
			faults[name] = err
		})
	}
	group.Wait()
	return all, faults
}

// reader returns a function that reads the whole source into items. A list that grew or shrank
// between its pages is read again.
func (s source[T]) reader(ctx context.Context, g *gitHub, commit string, items *[]*T) func() error {
	return func() error {
		for try := 1; ; try++ {
			pages, err := s.pages(ctx, g)
			seen, steady := map[string]bool{}, true
			*items = nil
			for _, p := range pages {
				steady = steady && p.total != nil && *p.total == *pages[0].total
				for _, item := range p.items {
					if id, about := s.identify(item); item != nil && !seen[id] && (about == "" || about == commit) {
						seen[id], *items = true, append(*items, item)
					}
				}
			}
			if err != nil || steady && len(*items) == *pages[0].total {
				return err
			}
			if try == maxTries {
				return record.Because(record.GitHubUnavailable, "its pages do not add up to one whole list for this commit")
			}
		}
	}
}

// pages reads the first page, then at once all that its total calls for, then any more that the last links to.
func (s source[T]) pages(ctx context.Context, g *gitHub) ([]page[T], error) {
	var pages []page[T]
	for want := 1; want > len(pages); {
		if want > maxPages {
			return pages, record.Because(record.GitHubUnavailable, "it has more than the limit of %d pages", maxPages)
		}
		var group errgroup.Group
		group.SetLimit(concurrency)
		have, linked := len(pages), false
		pages = append(pages, make([]page[T], want-have)...)
		for i := have; i < want; i++ {
			group.Go(func() (err error) {
				var reply *github.Response
				pages[i], reply, err = call(ctx, g, func(c *github.Client) (page[T], *github.Response, error) {
					return s.get(c, github.ListOptions{Page: i + 1, PerPage: perPage})
				})
				if err == nil && i == want-1 {
					linked = reply.NextPage != 0 || reply.NextPageToken != ""
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return pages, err
		}
		if first := pages[0]; have == 0 && first.total != nil && len(first.items) > 0 {
			want = max(want, (*first.total-1)/len(first.items)+1)
		}
		if linked {
			want = max(want, len(pages)+1)
		}
	}
	return pages, nil
}
