// Package ci asks a forge what CI says about a commit, and gives the verdict. It asks only for a Plan that is
// cleared, and only Decide, which applies both gates, makes one.
//
// The subpackages fetch and translate, one for each forge. All judging is here, and knows no forge.
package ci

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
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

// A Plan is a query that both gates allow. Its zero value allows nothing.
type Plan struct {
	request       Request
	host          host
	commit        record.Commit // empty for a pull request
	needsApproval bool
	digest        record.Digest
}

// AllowRepo applies gate 1, and then gate 2.
func AllowRepo(c *config.Config, repo string) error {
	_, err := admit(c, repo)
	return err
}

func admit(c *config.Config, repo string) (host, error) {
	if err := c.Policy.Allows(policy.NetworkCall); err != nil {
		return host{}, err
	}
	return pick(c, repo)
}

// Decide applies both gates, and checks the commit and the branch before they can reach a URL.
func Decide(c *config.Config, r Request) (*Plan, error) {
	host, err := admit(c, r.Repo)
	if err != nil {
		return nil, err
	}
	if r.RequiredBy != "" {
		if err := forge.CheckBranchName(r.RequiredBy); err != nil {
			return nil, record.Because(record.PolicyRefused, "--required-by: %v", err)
		}
	}
	r.SHA1Only = r.SHA1Only || host.Kind == record.GitHub
	commit, err := r.target()
	if err != nil {
		return nil, err
	}
	r.Timeout = cmp.Or(r.Timeout, DefaultTimeout)
	plan := &Plan{request: r, host: host, commit: commit, needsApproval: c.Approval.Covers(record.QueryCIStatus)}
	text, err := json.Marshal(struct {
		Config  record.Digest
		Request Request
		About   *document.CI
	}{record.Sum(c.Text), r, plan.About()})
	if err != nil {
		return nil, err
	}
	plan.digest = record.Sum(text)
	return plan, nil
}

// target is the commit that was asked about, or "" for a pull request.
func (r Request) target() (record.Commit, error) {
	if r.PullRequest > 0 && r.Commit == "" {
		return "", nil
	}
	commit, ok := r.parseCommit(r.Commit)
	if !ok || r.PullRequest != 0 {
		return "", record.Because(record.BadCommit,
			"the commit %q is not 7 to %d lower-case hex digits", r.Commit, r.maxDigits()).
			Try("give a SHA, or HEAD for the checkout's own commit; branch and tag names are not accepted")
	}
	return commit, nil
}

// Digest names the Plan in its intent, its approval and its record.
func (p *Plan) Digest() record.Digest { return p.digest }

// NeedsApproval reports whether the forge may be asked only after a yes.
func (p *Plan) NeedsApproval() bool { return p.needsApproval }

// Grant is what let the query through gate 2.
func (p *Plan) Grant() record.Grant {
	return record.Grant{Kind: record.ByCIRepo, Name: p.host.Repository}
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
		"if it is not on GitHub, give `init` its --ci-repo, --forge and --api-url", input.TOMLList(onGitHub))
}

// About describes the query for the record.
func (p *Plan) About() *document.CI {
	about := &document.CI{
		Forge:       p.host.Kind,
		Repository:  p.host.Repository,
		APIURL:      p.host.APIURL,
		Commit:      p.commit,
		PullRequest: p.request.PullRequest,
		Sources:     p.host.sources,
		Required:    p.request.Require,
		Ignored:     p.request.Ignore,
		Checks:      []document.Check{},
	}
	if p.request.RequiredBy != "" {
		about.RequiredBy = []string{p.request.RequiredBy}
	}
	return about
}
