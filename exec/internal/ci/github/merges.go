package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// The events of a pull request in a merge queue.
const (
	enqueued = "added_to_merge_queue"
	dequeued = "removed_from_merge_queue"
)

type issueEvent struct {
	ID      int64     `json:"id"`
	Event   string    `json:"event"`
	Created time.Time `json:"created_at"`
}

// addMerges adds what CI says of a pull request's merges to what it says of the head.
func (r *Repository) addMerges(ctx context.Context, target forge.Target, listing *forge.Listing) {
	queue, err := r.mergeQueue(ctx, target.PullRequest, listing.Checks)
	if err != nil {
		r.markUnread(listing, "the merge queue", err)
	}
	merge, err := r.testMerge(ctx, target)
	if err != nil {
		r.markUnread(listing, "the test merge commit", err)
	}
	listing.Checks = slices.Concat(listing.Checks, queue, merge.Checks)
	for source, err := range merge.Unread {
		listing.Unread[source] = cmp.Or(listing.Unread[source], err)
	}
}

// markUnread charges to the first source a fault that leaves each of them short.
func (r *Repository) markUnread(listing *forge.Listing, part string, err error) {
	fault := record.ResultOf(err)
	fault.Message = part + ": " + fault.Message
	source := r.sources[0]
	listing.Unread[source] = cmp.Or(listing.Unread[source], error(fault))
}

// testMerge lists the checks on a pull request's test merge commit, where some CI services post their results.
func (r *Repository) testMerge(ctx context.Context, target forge.Target) (forge.Listing, error) {
	if target.TestMergeSHA == "" {
		return forge.Listing{}, nil
	}
	sha, ok := record.ParseCommit(target.TestMergeSHA)
	if !ok || !sha.Full() {
		return forge.Listing{}, r.client.Fault(errors.New("it is not a full SHA"))
	}
	listing := r.checksOf(ctx, sha)
	if len(listing.Checks) == 0 {
		return listing, nil
	}
	type commit struct {
		SHA     string   `json:"sha"`
		Parents []commit `json:"parents"`
	}
	merge, _, err := rest.Get[commit](ctx, r.client, r.path("git/commits/"+string(sha)))
	if err != nil {
		return forge.Listing{}, err
	}
	if !slices.ContainsFunc(merge.Parents, func(parent commit) bool { return parent.SHA == string(target.Commit) }) {
		return forge.Listing{}, nil // after a push, GitHub names the earlier head's merge until it has made the next
	}
	for _, check := range listing.Checks {
		if check.Job != "" {
			check.Job = forge.NewJobKey(sha, check.Job) // it is no rerun of its namesake on the head
		}
	}
	return listing, nil
}

// mergeQueue returns a check that stands for the queue, if the head is in it or has left it unmerged. The queue
// tests a commit of its own, on a branch that it deletes afterwards, and the events do not say why an entry left.
func (r *Repository) mergeQueue(ctx context.Context, number int, onHead []*forge.Check) ([]*forge.Check, error) {
	events, err := r.events(ctx, number)
	// We have just read the pull request, so these hide nothing: a token that may not read its events gets 403.
	if status := rest.StatusOf(err); len(events) == 0 && (status == http.StatusNotFound || status == http.StatusGone) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(events, func(a, b issueEvent) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	var last string
	var entered time.Time
	for _, event := range events {
		switch event.Event {
		case "merged":
			return nil, nil
		case enqueued:
			last = enqueued
			entered = event.Created
		case dequeued:
			last = dequeued
		}
	}
	if last == "" || last == dequeued && allBeganAfter(onHead, entered) {
		return nil, nil // never queued, or only with an earlier head
	}
	check := &forge.Check{}
	check.Name = "merge queue"
	check.Source = record.WorkflowRuns
	check.Event = "merge_group"
	check.Reported = last
	check.State = document.CheckPending
	if last == dequeued {
		check.State = document.CheckUnknown
	}
	return []*forge.Check{check}, nil
}

// allBeganAfter goes by the checks that say when they began, and is false if none does.
func allBeganAfter(checks []*forge.Check, moment time.Time) bool {
	known := false
	for _, check := range checks {
		if check.Started.IsZero() {
			continue
		}
		if !check.Started.After(moment) {
			return false
		}
		known = true
	}
	return known && !moment.IsZero()
}

func (r *Repository) events(ctx context.Context, pull int) ([]issueEvent, error) {
	get := func(ctx context.Context, number, size int) (rest.Page[issueEvent], error) {
		path := r.path(fmt.Sprintf("issues/%d/events?page=%d&per_page=%d", pull, number, size))
		events, reply, err := rest.Get[[]issueEvent](ctx, r.client, path)
		more := rest.LinksToNext(reply.Header) || len(events) == size
		return rest.Page[issueEvent]{Items: events, Total: rest.NoTotal, More: more}, err
	}
	id := func(event issueEvent) string { return strconv.FormatInt(event.ID, 10) }
	return rest.List[issueEvent]{Get: get, ID: id}.Read(ctx, r.client)
}
