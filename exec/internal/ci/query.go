// Package ci is the only package that talks to GitHub. It does so only for a Query, and only
// Authorize makes one: it wants gate 1's permit and checks gate 2 itself.
package ci

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/config"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/record"
)

// DefaultTimeout bounds one poll.
const DefaultTimeout = 30 * time.Second

const (
	firstInterval = 2 * time.Second
	lastInterval  = 30 * time.Second
	// quietSpell gives the checks that one check's end sets off the time to appear.
	quietSpell = 5 * time.Second
)

// A Request asks what CI says about a commit.
type Request struct {
	Repo            string // picks among the allowed ones
	Commit          string
	PullRequest     int
	RequiredBy      string
	Logs            bool
	Require, Ignore []string
	Wait, Timeout   time.Duration
}

// A Query is a request that both gates allow.
type Query struct {
	Grant   record.Grant
	request Request
	about   record.CI
}

// Authorize is Decide for a caller that holds a permit.
func Authorize(c *config.Config, permit policy.Permit, r Request) (*Query, error) {
	if err := permit.Covers(policy.NetworkCall); err != nil {
		return nil, err
	}
	return Decide(c, r)
}

// Decide applies gate 1, then gate 2, and checks the commit before it can reach a URL.
func Decide(c *config.Config, r Request) (*Query, error) {
	if err := c.Policy.Allows(policy.NetworkCall); err != nil {
		return nil, err
	}
	repo, err := pick(c.CIRepos, r.Repo)
	if err != nil {
		return nil, err
	}
	commit, ok := record.ParseCommit(r.Commit)
	if !ok {
		return nil, record.Because(record.BadCommit, "the commit %q is not 7 to 40 lower-case hex digits", r.Commit).
			Try("give a SHA, or HEAD for the checkout's own commit; branch and tag names are not accepted")
	}
	r.Timeout = cmp.Or(r.Timeout, DefaultTimeout)
	return &Query{Grant: record.Grant{Kind: record.ByCIRepo, Name: repo}, request: r, about: record.CI{
		Repository: repo, APIURL: c.APIURL, Commit: commit, Required: r.Require, Ignored: r.Ignore, Checks: []record.Check{},
		Sources: slices.DeleteFunc(slices.Clone(record.CISources), func(s record.CISource) bool { return !slices.Contains(c.CISources, s) }),
	}}, nil
}

// pick returns the repository as the operator spelled it in the config.
func pick(allowed []string, asked string) (string, error) {
	for _, repo := range allowed {
		other := func(name string) bool { return !strings.EqualFold(name, repo) }
		if !other(asked) || asked == "" && !slices.ContainsFunc(allowed, other) {
			return repo, nil
		}
	}
	if asked == "" && len(allowed) > 0 {
		return "", record.Because(record.PolicyRefused, "gate 2 (executor grants) allows several repositories, so one must be picked").
			Try("pass --repo with one of: %s", strings.Join(allowed, ", "))
	}
	return "", record.Because(record.PolicyRefused, "gate 2 (executor grants) does not allow asking about %s", cmp.Or(asked, "any repository")).
		Try("to allow it, add to the config:\n  [acquisition_exec]\n  allowed_ci_repos = %s", input.TOMLList(append(slices.Clone(allowed), cmp.Or(asked, "OWNER/NAME"))))
}

// About describes the query for the record.
func (q *Query) About() *record.CI { return new(q.about) }

// Ask asks the forge, for as long as the request waits.
func (q *Query) Ask(ctx context.Context, progress func(string)) (*record.CI, record.Result) {
	found := q.About()
	return found, q.Run(ctx, found, progress)
}

// Describe gives one line for each repository that gate 2 allows. It asks no forge.
func Describe(c *config.Config) []string {
	var lines []string
	for _, repo := range c.CIRepos {
		lines = append(lines, fmt.Sprintf("gate 2 allows asking %s about %s", c.APIURL, repo))
	}
	return lines
}

// Run asks GitHub, for as long as the request waits, and fills in found.
func (q *Query) Run(ctx context.Context, found *record.CI, progress func(string)) record.Result {
	g := newGitHub(q.about.APIURL, q.about.Repository)
	deadline, interval := time.Now().Add(q.request.Wait), firstInterval
	greenWith := -1 // the number of checks at the previous poll, if that was green
	for {
		result, final := q.poll(ctx, g, found)
		left, green := time.Until(deadline), result.Reason == record.Passed
		pause := g.pace(min(interval, left), left)
		switch {
		case ctx.Err() != nil:
			return record.ResultOf(context.Cause(ctx))
		case q.request.Wait == 0, final, green && greenWith == len(found.Checks):
			return result
		case green && (left > 0 || greenWith < 0):
			greenWith, pause = len(found.Checks), quietSpell
			result.Message += "; confirming"
		case green:
			return record.Because(record.Pending, "new checks were still appearing when the wait ended")
		case left <= 0 || pause > left:
			return result
		default:
			greenWith, interval = -1, min(interval*3/2, lastInterval)
		}
		progress(fmt.Sprintf("%s (%s left)", result.Message, max(left, 0).Round(time.Second)))
		_ = sleep(ctx, pause) // the next poll notices
	}
}

// poll asks once. final is set when waiting cannot change the result.
func (q *Query) poll(ctx context.Context, g *gitHub, found *record.CI) (result record.Result, final bool) {
	ctx, cancel := context.WithTimeout(ctx, q.request.Timeout)
	defer cancel()
	found.Polls++
	found.Checks, found.Unread = []record.Check{}, nil
	passing := func(r record.Result) bool {
		return r.Reason == record.RateLimited || r.Reason == record.GitHubUnavailable
	}
	if err := g.resolve(ctx, found); err != nil {
		return record.ResultOf(err), !passing(record.ResultOf(err))
	}
	lists, faults := g.fetch(ctx, found.Commit, found.Sources)
	checks := lists.checks(found.Ignored)
	for _, c := range checks {
		found.Checks = append(found.Checks, c.Check)
	}
	var worst record.Result
	for _, source := range found.Sources {
		if err := faults[source]; err != nil {
			found.Unread = append(found.Unread, record.Unread{Source: source, Error: err.Error()})
			if fault := record.ResultOf(err); worst.Reason == "" || fault.Reason == record.RateLimited || fault.Reason == record.BadToken {
				worst = fault
			}
		}
	}
	result = judge(checks, found.Required, found.Unread)
	if result.Verdict() == record.Fail {
		return result, true
	}
	if len(found.Unread) == len(found.Sources) || worst.Reason == record.RateLimited || worst.Reason == record.BadToken {
		return worst, !passing(worst)
	}
	return result, result.Reason == record.Incomplete && worst.Reason == record.NoAccess
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
