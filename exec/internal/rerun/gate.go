// Package rerun is the only package that starts a process. A command runs only as a Job, and only
// Authorize makes one: it wants gate 1's permit and checks gate 2 itself.
package rerun

import (
	"cmp"
	"os"
	"slices"
	"sync"
	"time"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/internal/approvals"
	"fornax-acquire-exec/internal/config"
	"fornax-acquire-exec/internal/grants"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/repofile"
	"fornax-acquire-exec/internal/roots"
	"fornax-acquire-exec/internal/runner"
)

// The default and the limit of a Request.
const (
	DefaultTimeout = 10 * time.Minute
	MaxRepeat      = 1000
)

// A Request asks for a command to be run.
type Request struct {
	Argv    []string
	Dir     string
	Timeout time.Duration // for each run; zero for the default
	Repeat  int
	JUnit   string
	// RepoDir is where the repository file is, if the command comes from one.
	RepoDir   string
	TrustFlag bool
}

// A Job is a command that both gates allow.
type Job struct {
	Grant record.Grant
	// NeedsApproval is set when a rule wants a person's yes each time.
	NeedsApproval bool

	config      *config.Config
	request     Request
	place       roots.Place
	permissions grants.Permissions
	pins        []record.Digest
	tiers       []record.Tier
	junit       runner.Glob
	env         sandbox.Env
	program     record.Program
	secrets     func() [][]byte
	tidying     sync.WaitGroup
}

// Unapproved is the refusal of a repository's command that the operator may still approve.
type Unapproved struct {
	record.Result
	Approval approvals.Approval
}

func (u Unapproved) Unwrap() error { return u.Result }

// Authorize applies gate 2.
func Authorize(c *config.Config, permit policy.Permit, r Request) (*Job, error) {
	if err := cmp.Or(permit.Covers(policy.ProcessSpawn), grants.CheckArgv(r.Argv)); err != nil {
		return nil, err
	}
	place, err := locate(c, r)
	if err != nil {
		return nil, err
	}
	j := &Job{config: c, place: place, tiers: sandbox.Tiers(c.Sandbox), secrets: sync.OnceValue(sandbox.SystemSecrets)}
	if j.Grant, j.permissions, err = c.Grants.Admit(r.Argv, place.Contains); err != nil && r.RepoDir != "" {
		j.Grant, err = trust(c, r, place, record.ResultOf(err))
	}
	if err != nil {
		return nil, err
	}
	if r.JUnit != "" {
		if j.junit, err = runner.ParseGlob(r.JUnit, place); err != nil {
			return nil, err
		}
	}
	limits := c.Grants.Restrictions(r.Argv)
	j.pins, j.NeedsApproval = limits.Pins, limits.Approval
	r.Dir, r.Repeat, r.Timeout = place.Dir, min(max(r.Repeat, 1), MaxRepeat), cmp.Or(r.Timeout, limits.Timeout, DefaultTimeout)
	if limits.Timeout > 0 {
		r.Timeout = min(r.Timeout, limits.Timeout)
	}
	j.request = r
	return j, nil
}

// locate finds where a command runs. A repository's command always has that whole repository as
// its checkout: with a .git of its own making, a step could pass the rest off as the trusted host.
func locate(c *config.Config, r Request) (roots.Place, error) {
	place, err := c.Locate(r.Dir)
	if err != nil || r.RepoDir == "" {
		return place, err
	}
	origin, err := c.Locate(r.RepoDir)
	if err == nil && !origin.Contains(place.Dir) {
		err = record.Because(record.CwdOutsideRoots, "%s is outside the repository's checkout", place.Dir)
	}
	return roots.Place{Dir: place.Dir, Checkout: origin.Checkout}, err
}

// trust decides on a repository's command that no grant allows.
func trust(c *config.Config, r Request, place roots.Place, refusal record.Result) (record.Grant, error) {
	if c.RepoTrust == config.TrustNever {
		return record.Grant{}, refusal.Try("set repo_trust = \"ask\" to approve a repository's commands one by one; or, %s", refusal.Hint)
	}
	file, err := repofile.Load(roots.Place{Dir: roots.Real(r.RepoDir), Checkout: place.Checkout})
	if err != nil {
		return record.Grant{}, err
	}
	approval := approvals.For(place.Checkout, r.Argv)
	switch {
	case !file.Lists(r.Argv):
		return record.Grant{}, refusal
	case approvals.Store{Home: c.Home}.Has(approval):
		return record.Grant{Kind: record.ByRepoApproval, Name: string(approval.ID)}, nil
	case c.RepoTrust == config.TrustFlag && r.TrustFlag:
		return record.Grant{Kind: record.ByTrustFlag, Name: "--trust-repo-config"}, nil
	}
	return record.Grant{}, Unapproved{refusal.Try("run it on a terminal to be asked for approval; or, %s", refusal.Hint), approval}
}

// NeedsNetwork reports whether the job's rule opens the network, which gate 1 must also allow.
func (j *Job) NeedsNetwork() bool { return j.permissions.Network }

// Ready finds the program and checks its pins. permit must cover the network if the job needs it.
func (j *Job) Ready(permit policy.Permit) error {
	if j.NeedsNetwork() {
		if err := permit.Covers(policy.NetworkCall); err != nil {
			return err
		}
	}
	pass := slices.Concat(j.config.PassEnv, j.permissions.PassEnv)
	j.env = sandbox.ParseEnv(os.Environ()).Allowed(pass)
	path, err := j.lookUp()
	if err != nil {
		return err
	}
	if !slices.Contains(pass, "PATH") && !j.place.Controls(path) {
		j.env["PATH"] = outsidePath(j.env["PATH"], j.place)
	}
	j.program.Path = path
	if len(j.pins) == 0 {
		return nil
	}
	return j.Identify()
}

// AsObserve narrows the job to what a preview may run, and reports whether it may run there at all.
func (j *Job) AsObserve() bool {
	if j.permissions.Observe == "" || j.NeedsApproval || j.tiers[0] != record.Namespaces {
		return false
	}
	j.tiers, j.request.Repeat = j.tiers[:1], 1
	return true
}

// Warm starts the reading that a run needs, to go on while the intent is written.
func (j *Job) Warm() {
	if j.tiers[0] != record.Process {
		go j.secrets()
	}
}

// Place is where the job runs.
func (j *Job) Place() roots.Place { return j.place }

// Command describes the job for the record.
func (j *Job) Command() *record.Command {
	c := &record.Command{
		Argv: j.request.Argv, ExecutedArgv: j.executed("REPORT"), Cwd: j.place.Dir, Checkout: j.place.Checkout,
		TimeoutMS: j.request.Timeout.Milliseconds(), Repeat: j.request.Repeat, JUnit: j.request.JUnit, Tiers: j.tiers,
		Network: j.permissions.Network, WriteTree: j.permissions.WriteTree, Observe: string(j.permissions.Observe),
	}
	if j.program.SHA256 != "" {
		c.Program = &j.program
	}
	return c
}

const reportName = "junit.xml"

func (j *Job) executed(reports string) []string {
	if j.junit != "" {
		return runner.Executed(j.request.Argv, "")
	}
	return runner.Executed(j.request.Argv, reports+"/"+reportName)
}
