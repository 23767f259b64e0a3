package gitlab

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/internal/record"
)

// A version says when a commit became a merge request's head.
type version struct {
	ID      int64     `json:"id"`
	HeadSHA string    `json:"head_commit_sha"`
	Created time.Time `json:"created_at"`
}

func (v version) identity() string { return strconv.FormatInt(v.ID, 10) }

// A tie is how a merge request's pipeline is related to the request's present head.
type tie int

const (
	untied tie = iota
	ofAnotherHead
	tiedByTime   // it began while this commit was the head
	tiedByCommit // it ran on the head, or on a merge of it
)

// requestRoots returns a merge request's pipelines for its head, other than the known ones. The commit's list
// lacks those that ran in a fork, on a merged result or in a merge train. Beside an error it returns what it has.
func (r *Repository) requestRoots(ctx context.Context, target forge.Target, known []*node) ([]*node, error) {
	request, err := r.mergeRequest(ctx, target.PullRequest)
	if err != nil {
		return nil, err
	}
	pipelines, firstErr := list(ctx, r, r.path("/merge_requests/%d/pipelines?", target.PullRequest), pipeline.identity)
	if len(pipelines) == 0 && rest.StatusOf(firstErr) == http.StatusNotFound {
		firstErr = nil // we have just read the request, so this server has no such list
	}
	if request.HeadPipeline != nil {
		// The list leaves out the pipelines of a fork that we may not read.
		pipelines = slices.Insert(pipelines, 0, *request.HeadPipeline)
	}
	versions := sync.OnceValues(func() ([]version, error) {
		return list(ctx, r, r.path("/merge_requests/%d/versions?", target.PullRequest), version.identity)
	})
	seen := map[int64]bool{}
	for _, root := range known {
		seen[root.ID] = true
	}
	var roots []*node
	for _, p := range pipelines {
		if seen[p.ID] {
			continue
		}
		seen[p.ID] = true
		isHeadPipeline := request.HeadPipeline != nil && request.HeadPipeline.ID == p.ID
		tie, err := r.tieOf(ctx, p, isHeadPipeline, target.Commit, versions)
		if tie == ofAnotherHead {
			continue
		}
		if tie == untied {
			return roots, cmp.Or(firstErr, err)
		}
		root := newRoot(p, target.Commit)
		root.foreign = differ(p.ProjectID, request.ProjectID)
		// A push can come between a train's commit and its pipeline. GitLab makes no such one the head pipeline.
		root.check.VetoOnly = tie == tiedByTime && !isHeadPipeline
		roots = append(roots, root)
		if len(roots) > maxPipelines {
			return roots, tooLarge()
		}
	}
	return roots, firstErr
}

// tieOf works out which head a pipeline was made for, which the API does not say. With untied comes the reason.
func (r *Repository) tieOf(
	ctx context.Context, p pipeline, isHeadPipeline bool, head record.Commit, versions func() ([]version, error),
) (tie, error) {
	if p.SHA == string(head) {
		return tiedByCommit, nil
	}
	ranOnAMerge := strings.HasPrefix(p.Ref, "refs/merge-requests/") && !strings.HasSuffix(p.Ref, "/head")
	if !ranOnAMerge {
		return ofAnotherHead, nil
	}
	history, versionsErr := versions()
	var headThen string
	if versionsErr == nil {
		headThen = headAt(history, p.Created)
	}
	isOlder := headThen != "" && headThen != string(head)
	if isOlder && !isHeadPipeline {
		return ofAnotherHead, nil // and not worth a request, as there may be hundreds
	}
	parents, err := r.parents(ctx, p.SHA)
	switch {
	case err != nil:
		return untied, err
	case slices.Contains(parents, string(head)):
		return tiedByCommit, nil
	case isOlder:
		return ofAnotherHead, nil
	case headThen != "":
		// A train squashes or rebases the head first, if the merge would.
		return tiedByTime, nil
	case versionsErr != nil:
		return untied, versionsErr
	}
	return untied, record.Because(record.Incomplete,
		"pipeline %d (%s, %s) belongs to the merge request, and nothing shows which head it tested",
		p.ID, p.Ref, p.Status).Try("look at that pipeline; --commit asks about the head alone")
}

// headAt returns the merge request's head at a time, or nothing if that is not known.
func headAt(versions []version, at time.Time) string {
	var current version
	for _, v := range versions {
		if v.Created.IsZero() {
			return ""
		}
		if !v.Created.After(at) && v.ID > current.ID {
			current = v
		}
	}
	return current.HeadSHA
}

// parents returns none for a commit that is gone, as a train's may be.
func (r *Repository) parents(ctx context.Context, sha string) ([]string, error) {
	parsed, ok := record.ParseCommit(sha)
	if !ok {
		return nil, nil
	}
	found, _, err := r.commit(ctx, parsed)
	if rest.StatusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	return found.Parents, err
}
