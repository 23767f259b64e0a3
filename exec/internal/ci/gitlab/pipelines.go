package gitlab

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/internal/record"
)

const (
	maxPipelines = 500 // of one commit, with their children
	maxJobs      = 20_000
)

type pipeline struct {
	ID        int64  `json:"id"`
	ProjectID int64  `json:"project_id"`
	SHA       string `json:"sha"`
	Ref       string `json:"ref"`
	Status    string `json:"status"`
	Source    string `json:"source"`
	Name      string `json:"name"`
	WebURL    string `json:"web_url"`

	Created time.Time `json:"created_at"`
}

// A job is also a trigger job, or a status that another CI has posted.
type job struct {
	ID            int64     `json:"id"`
	Name          string    `json:"name"`
	Stage         string    `json:"stage"`
	Status        string    `json:"status"`
	AllowFailure  bool      `json:"allow_failure"`
	FailureReason string    `json:"failure_reason"`
	WebURL        string    `json:"web_url"`
	Downstream    *pipeline `json:"downstream_pipeline"`

	PipelineID  int64  `json:"pipeline_id"`
	TargetURL   string `json:"target_url"`
	Description string `json:"description"`
}

func (p pipeline) identity() string { return strconv.FormatInt(p.ID, 10) }
func (j job) identity() string      { return strconv.FormatInt(j.ID, 10) }

// A node is a pipeline, with its place in the tree of pipelines and what was read of it.
type node struct {
	pipeline
	check *forge.Check
	// foreign marks a pipeline of another project or commit. Only its status is known, and nothing is asked about it.
	foreign bool
	// mayFail marks a pipeline below a trigger job that is allowed to fail.
	mayFail bool

	jobs     []job
	triggers []job
	statuses []job
	// statusesHidden is set if this reader may not list the statuses. The pipeline's own then stands for them.
	statusesHidden bool
}

// Checks implements forge.Repository.
func (r *Repository) Checks(ctx context.Context, target forge.Target) forge.Listing {
	roots, err := r.roots(ctx, target.Commit)
	listing := forge.Listing{Unread: map[record.CISource]error{}}
	if err != nil {
		listing.Unread[record.Pipelines] = err
		listing.Unread[record.Jobs] = err
		return listing
	}
	if target.PullRequest != 0 {
		more, err := r.requestRoots(ctx, target, roots)
		if err != nil {
			listing.Unread[record.Pipelines] = err
		}
		roots = append(roots, more...)
	}
	listing.Checks, err = r.walk(ctx, roots)
	if err != nil {
		listing.Unread[record.Jobs] = err
	}
	return listing
}

// roots lists the pipelines that no trigger job of this commit started.
func (r *Repository) roots(ctx context.Context, commit record.Commit) ([]*node, error) {
	pipelines, err := list(ctx, r, r.path("/pipelines?sha=%s&", commit), pipeline.identity)
	if err != nil {
		return nil, err
	}
	var roots []*node
	for _, p := range pipelines {
		if p.SHA != string(commit) {
			return nil, r.client.Fault(rest.ErrNotAList)
		}
		roots = append(roots, newRoot(p, commit))
	}
	return roots, nil
}

// differ takes an ID that an older server leaves out for a match.
func differ(project, other int64) bool { return project != 0 && other != 0 && project != other }

// walk reads the pipelines, then their children, and so on. Beside an error it returns what it has.
func (r *Repository) walk(ctx context.Context, level []*node) ([]*forge.Check, error) {
	var checks []*forge.Check
	var firstErr error
	var jobCount atomic.Int64
	seen := map[int64]bool{}
	for _, root := range level {
		seen[root.ID] = true
	}
	for len(level) > 0 {
		if len(seen) > maxPipelines {
			return checks, tooLarge()
		}
		firstErr = cmp.Or(firstErr, r.readLevel(ctx, level, &jobCount))
		var next []*node
		for _, n := range level {
			checks = append(checks, n.checks()...)
			for _, trigger := range n.triggers {
				if trigger.Downstream != nil && !seen[trigger.Downstream.ID] {
					seen[trigger.Downstream.ID] = true
					next = append(next, n.child(trigger))
				}
			}
		}
		level = next
	}
	return checks, firstErr
}

func tooLarge() error {
	return record.Because(record.Incomplete, "it is past the limit of %d pipelines or %d jobs", maxPipelines, maxJobs)
}

// readLevel fills in each node, and begins no other once one has failed.
func (r *Repository) readLevel(ctx context.Context, level []*node, jobCount *atomic.Int64) error {
	group, untilFailure := errgroup.WithContext(ctx)
	group.SetLimit(rest.Concurrency)
	for _, n := range level {
		group.Go(func() error {
			if n.foreign {
				return nil
			}
			if err := untilFailure.Err(); err != nil {
				return r.client.Fault(err)
			}
			err := r.read(ctx, n)
			if jobCount.Add(int64(len(n.jobs)+len(n.triggers)+len(n.statuses))) > maxJobs {
				return tooLarge()
			}
			return err
		})
	}
	return group.Wait()
}

func (r *Repository) read(ctx context.Context, n *node) error {
	// The statuses come first, so that any job among them is also in the later list of jobs.
	statusesErr := r.readStatuses(ctx, n)
	if n.Source == "external" {
		return statusesErr
	}
	jobsErr := r.readJobs(ctx, n)
	isJob := map[int64]bool{}
	for _, j := range slices.Concat(n.jobs, n.triggers) {
		isJob[j.ID] = true
	}
	n.statuses = slices.DeleteFunc(n.statuses, func(status job) bool { return isJob[status.ID] })
	return cmp.Or(jobsErr, statusesErr)
}

func (r *Repository) readJobs(ctx context.Context, n *node) error {
	var err error
	n.jobs, err = list(ctx, r, r.path("/pipelines/%d/jobs?include_retried=true&", n.ID), job.identity)
	if err != nil {
		return err
	}
	n.triggers, err = list(ctx, r, r.path("/pipelines/%d/bridges?", n.ID), job.identity)
	if rest.StatusOf(err) == http.StatusNotFound {
		// GitLab 19.2 renamed the route.
		n.triggers, err = list(ctx, r, r.path("/pipelines/%d/trigger_jobs?", n.ID), job.identity)
	}
	return err
}

// readStatuses reads what another CI has posted. GitLab puts that in the stage "external" of the commit's
// newest pipeline, or of a new one if there is none, and never in a child.
func (r *Repository) readStatuses(ctx context.Context, n *node) error {
	sha, ok := record.ParseCommit(n.SHA)
	if !ok || n.check.Run != nil {
		return nil
	}
	path := r.path("/repository/commits/%s/statuses?stage=external&pipeline_id=%d&", sha, n.ID)
	statuses, err := list(ctx, r, path, job.identity)
	switch rest.StatusOf(err) {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		n.statusesHidden = true // as they are from every anonymous reader
		return nil
	}
	// A server before 17.8 ignores the filter by pipeline.
	n.statuses = slices.DeleteFunc(statuses, func(status job) bool { return status.PipelineID != n.ID })
	return err
}
