package gitea

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// states maps the words of a status. Any other is unknown, which never passes.
var states = map[string]document.CheckState{
	"success": document.CheckSuccess,
	"skipped": document.CheckSkipped,
	"pending": document.CheckPending,
	"failure": document.CheckFailure,
	"error":   document.CheckFailure,
	"warning": document.CheckFailure, // it blocks a merge
}

type status struct {
	ID          int64  `json:"id"`
	Context     string `json:"context"`
	Status      string `json:"status"`
	Description string `json:"description"`
	TargetURL   string `json:"target_url"`
	Creator     struct {
		ID int64 `json:"id"`
	} `json:"creator"`
}

func (s status) identity() string { return fmt.Sprint(s.ID, " ", s.Context) }
func (s status) failed() bool     { return states[s.Status] == document.CheckFailure }
func (s status) skipped() bool    { return s.state() == document.CheckSkipped }

// state reads the description where Actions has no word for a job's end. A cancelled job is posted as a
// failure, and a skipped one as a success by Forgejo and older Giteas. Neither translates these descriptions.
func (s status) state() document.CheckState {
	switch {
	case s.Status == "success" && s.Description == "Has been skipped":
		return document.CheckSkipped
	case s.Status == "failure" && s.Description == "Has been cancelled":
		return document.CheckCancelled
	}
	return cmp.Or(states[s.Status], document.CheckUnknown)
}

// Checks implements forge.Repository.
func (r *Repository) Checks(ctx context.Context, target forge.Target) forge.Listing {
	statuses, err := r.statuses(ctx, target.Commit)
	var listing forge.Listing
	if err != nil {
		listing.Unread = map[record.CISource]error{record.Statuses: err}
	}
	actionsName := regexp.MustCompile(`^.* / .* \(([a-z_]+)\)$`)
	for _, s := range statuses {
		listing.Checks = append(listing.Checks, r.check(s, actionsName))
	}
	return listing
}

// statuses returns the latest status of each context, and any failure that a skip has taken the place of.
func (r *Repository) statuses(ctx context.Context, commit record.Commit) ([]status, error) {
	latest, err := r.latestStatuses(ctx, commit)
	if err != nil || !slices.ContainsFunc(latest, status.skipped) {
		return latest, err
	}
	history, err := r.history(ctx, commit)
	if err != nil {
		return latest, err
	}
	lastResult := map[string]status{}
	for _, s := range history {
		isResult := s.failed() || s.state() == document.CheckSuccess
		if isResult && s.ID > lastResult[s.Context].ID {
			lastResult[s.Context] = s
		}
	}
	all := slices.Clone(latest)
	for _, s := range latest {
		hidden := lastResult[s.Context]
		if s.skipped() && hidden.failed() && !slices.Contains(all, hidden) {
			all = append(all, hidden)
		}
	}
	return all, nil
}

// latestStatuses reads the combined status, whose own state and total_count cover only the page at hand.
func (r *Repository) latestStatuses(ctx context.Context, commit record.Commit) ([]status, error) {
	type combined struct {
		SHA      string   `json:"sha"`
		State    string   `json:"state"`
		Count    *int     `json:"total_count"`
		Statuses []status `json:"statuses"`
	}
	var hidesFailure atomic.Bool
	get := func(ctx context.Context, number, size int) (rest.Page[status], error) {
		path := r.path("/commits/%s/status?page=%d&limit=%d", commit, number, size)
		found, reply, err := rest.Get[combined](ctx, r.client, path)
		if err != nil {
			return rest.Page[status]{}, err
		}
		if found.Count == nil || found.SHA != "" && found.SHA != string(commit) {
			return rest.Page[status]{}, r.client.Fault(rest.ErrNotAList)
		}
		if states[found.State] == document.CheckFailure && !slices.ContainsFunc(found.Statuses, status.failed) {
			hidesFailure.Store(true)
		}
		return page(found.Statuses, reply), nil
	}
	statuses, err := rest.List[status]{Get: get, ID: status.identity}.Read(ctx, r.client)
	if err == nil && hidesFailure.Load() && !slices.ContainsFunc(statuses, status.failed) {
		return statuses, r.client.Fault(rest.ErrHiddenFailure)
	}
	return statuses, err
}

func (r *Repository) history(ctx context.Context, commit record.Commit) ([]status, error) {
	get := func(ctx context.Context, number, size int) (rest.Page[status], error) {
		path := r.path("/commits/%s/statuses?sort=highestindex&page=%d&limit=%d", commit, number, size)
		statuses, reply, err := rest.Get[[]status](ctx, r.client, path)
		return page(statuses, reply), err
	}
	return rest.List[status]{Get: get, ID: status.identity}.Read(ctx, r.client)
}

// page trusts only the header's total. The server sets its own page size, so without one only an empty page is last.
func page(statuses []status, reply rest.Reply) rest.Page[status] {
	total := rest.TotalIn(reply.Header, "X-Total-Count")
	return rest.Page[status]{Items: statuses, Total: total, More: total == rest.NoTotal && len(statuses) > 0}
}

// check takes the form in which Actions names a status: "WORKFLOW / JOB (EVENT)".
func (r *Repository) check(s status, actionsName *regexp.Regexp) *forge.Check {
	check := &forge.Check{ID: s.ID}
	check.Name = s.Context
	check.Source = record.Statuses
	check.Reported = s.Status
	check.State = s.state()
	check.Finished = check.State != document.CheckPending
	check.Known.Summary = s.Description
	check.URL = s.TargetURL
	if strings.HasPrefix(check.URL, "/") {
		check.URL = r.client.Base.Scheme + "://" + r.client.Base.Host + check.URL
	}

	match := actionsName.FindStringSubmatch(s.Context)
	if match == nil {
		return check
	}
	relevance, known := forge.RelevanceOfActionsEvent(match[1])
	// Actions is no user. What a user posts may be named alike by chance, so its failure always counts.
	postedByUser := s.Creator.ID > 0
	if postedByUser && !known {
		return check
	}
	if postedByUser && relevance == forge.Unrelated {
		relevance = forge.Indirect
	}
	check.Event = match[1]
	check.Relevance = relevance
	return check
}
