// Package ci asks a forge what CI says about a commit, and gives the verdict. It asks only for a Query,
// and only Decide, which applies both gates, makes one.
//
// The subpackages fetch and translate, one for each forge. All judging is here, and knows no forge.
package ci

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

// DefaultTimeout bounds one poll.
const DefaultTimeout = 30 * time.Second

// A Request asks what CI says about a commit, or about the head of a pull request.
type Request struct {
	Repo        string // picks among the allowed ones
	Commit      string
	PullRequest int
	Require     []string
	RequiredBy  string // a branch
	Ignore      []string
	Logs        bool
	Wait        time.Duration
	Timeout     time.Duration
	// SHA1Only refuses a commit of more than 40 digits. It always holds for GitHub.
	SHA1Only bool
}

func (r Request) maxDigits() int {
	if r.SHA1Only {
		return record.SHA1Digits
	}
	return record.SHA256Digits
}

func (r Request) parseCommit(text string) (record.Commit, bool) {
	commit, ok := record.ParseCommit(text)
	return commit, ok && len(commit) <= r.maxDigits()
}

// A Query is a request that both gates allow.
type Query struct {
	Grant   record.Grant
	request Request
	host    host
	commit  record.Commit // empty for a pull request
}

// Decide applies gate 1, then gate 2, and checks the commit and the branch before they can reach a URL.
func Decide(c *config.Config, r Request) (*Query, error) {
	if err := c.Policy.Allows(policy.NetworkCall); err != nil {
		return nil, err
	}
	host, err := pick(c, r.Repo)
	if err != nil {
		return nil, err
	}
	q := &Query{Grant: record.Grant{Kind: record.ByCIRepo, Name: host.Repository}, request: r, host: host}
	q.request.Timeout = cmp.Or(r.Timeout, DefaultTimeout)
	q.request.SHA1Only = r.SHA1Only || host.Kind == record.GitHub
	if r.RequiredBy != "" {
		if err := forge.CheckBranchName(r.RequiredBy); err != nil {
			return nil, record.Because(record.PolicyRefused, "--required-by: %v", err)
		}
	}
	if r.PullRequest > 0 && r.Commit == "" {
		return q, nil
	}
	commit, ok := q.request.parseCommit(r.Commit)
	if !ok || r.PullRequest != 0 {
		return nil, record.Because(record.BadCommit,
			"the commit %q is not 7 to %d lower-case hex digits", r.Commit, q.request.maxDigits()).
			Try("give a SHA, or HEAD for the checkout's own commit; branch and tag names are not accepted")
	}
	q.commit = commit
	return q, nil
}

// pick returns the repository as the operator spelled it in the config.
func pick(c *config.Config, asked string) (host, error) {
	allowed := allowedHosts(c)
	if asked == "" && len(allowed) == 1 {
		return allowed[0], nil
	}
	var names []string
	for _, host := range allowed {
		if strings.EqualFold(host.Repository, asked) {
			return host, nil
		}
		names = append(names, host.Repository)
	}
	const gate = "gate 2 (executor grants)"
	if asked == "" && len(allowed) > 0 {
		refusal := record.Because(record.PolicyRefused, "%s allows several repositories, so one must be picked", gate)
		return host{}, refusal.Try("pass --repo with one of: %s", strings.Join(names, ", "))
	}
	onGitHub := append(slices.Clone(c.CIRepos), cmp.Or(asked, "OWNER/NAME"))
	refusal := record.Because(record.PolicyRefused, "%s does not allow asking about %s",
		gate, cmp.Or(asked, "any repository"))
	return host{}, refusal.Try("to allow it, add to the config:\n  [acquisition_exec]\n  allowed_ci_repos = %s\n"+
		"or, if it is not on GitHub, run `fornax-acquire-exec init --forge KIND --api-url URL --ci-repo NAME`",
		input.TOMLList(onGitHub))
}

// About describes the query for the record.
func (q *Query) About() *record.CI {
	about := &record.CI{
		Forge:       q.host.Kind,
		Repository:  q.host.Repository,
		APIURL:      q.host.APIURL,
		Commit:      q.commit,
		PullRequest: q.request.PullRequest,
		Sources:     q.host.sources,
		Required:    q.request.Require,
		Ignored:     q.request.Ignore,
		Checks:      []record.Check{},
	}
	if q.request.RequiredBy != "" {
		about.RequiredBy = []string{q.request.RequiredBy}
	}
	return about
}
