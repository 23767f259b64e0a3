package gate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// A Decision is what the gates said. Beside an error, it says how far they came, and has no Plan.
type Decision struct {
	Gates record.Gates
	Grant *record.Grant
	// Terms are nil unless a grant admitted the command. Beside an error, they are what was not allowed.
	Terms *Terms
	Plan  Plan
}

// Decide applies both gates. The executor calls it, and each supervisor calls it again.
func Decide(c *config.Config, host Host, r Request) (Decision, error) {
	if err := AllowHost(c, policy.ProcessSpawn, r.Effects); err != nil {
		return Decision{Gates: record.HostDenied()}, err
	}
	admitted, err := admit(c, r)
	if err != nil {
		return Decision{Gates: record.StoppedAtGrants(err)}, err
	}
	terms, hashed, unmet := workOutTerms(c, host, r, admitted)
	if admitted.permissions.NeedsNetwork() {
		if err := c.Policy.Allows(policy.NetworkCall); err != nil {
			gates := record.Gates{HostPolicy: record.Deny, ExecutorGrants: record.Allow}
			return Decision{Gates: gates, Grant: &admitted.grant, Terms: &terms}, err
		}
	}
	if record.IsRefusal(unmet) {
		return Decision{Gates: record.StoppedAtGrants(unmet), Terms: &terms}, unmet
	}
	allowed := Decision{Gates: record.BothAllowed(), Grant: &admitted.grant, Terms: &terms}
	if unmet != nil {
		return allowed, unmet
	}
	allowed.Plan, err = newPlan(terms, Host{Env: inherited(c, host, admitted), Hashed: hashed})
	return allowed, err
}

// AllowHost is gate 1, for a probe's own effect and any others that were asked for.
func AllowHost(c *config.Config, own policy.Effect, others []policy.Effect) error {
	return c.Policy.Allows(append(slices.Clone(others), own)...)
}

// workOutTerms also returns the fingerprint of the command's program, and why the terms cannot be met,
// if they cannot.
func workOutTerms(c *config.Config, host Host, r Request, admitted admission) (Terms, Fingerprint, error) {
	terms := Terms{
		Request:       restrict(r, admitted),
		Home:          c.Home,
		Config:        record.Sum(c.Text),
		Roots:         c.Roots,
		Place:         admitted.place,
		RuleEnv:       slices.Sorted(maps.Keys(admitted.permissions.Env)),
		Tiers:         sandbox.Tiers(c.Sandbox),
		Limits:        c.Limits.Lowest(c.Policy.Ceiling.Limits).Lowest(admitted.restrictions.Limits),
		MaxCache:      c.MaxCache,
		WriteTree:     admitted.permissions.WriteTree,
		CopyTree:      admitted.permissions.CopyTree,
		Hidden:        []string{string(c.Home), c.Home.Config(), c.Home.State(), c.KeyFile()},
		Grant:         admitted.grant,
		NeedsApproval: admitted.restrictions.Approval || c.Approval.Covers(r.Probe),
		Observe:       admitted.permissions.Observe,
	}
	if r.OfCommits && terms.WriteTree {
		// A question about commits never touches the user's checkout.
		terms.WriteTree = false
		terms.CopyTree = true
	}
	launcher := newLauncher(c, host, terms)
	terms.Prepare = launcher.ruleSteps(admitted)
	for _, step := range admitted.repoSteps {
		terms.Prepare = append(terms.Prepare, launcher.repoStep(step))
		terms.NeedsApproval = terms.NeedsApproval || step.restrictions.Approval
		terms.Limits = terms.Limits.Lowest(step.restrictions.Limits)
	}
	builtLater := r.OfCommits || len(terms.Prepare) > 0
	command, hashed, err := launcher.command(admitted, builtLater)
	terms.Command = command
	if err != nil {
		return terms, hashed, err
	}
	if r.JUnit != "" {
		terms.Reports, err = toolchain.ParseGlob(r.JUnit, admitted.place)
		if err != nil {
			return terms, hashed, err
		}
	}
	if r.Preview && mayRunInPreview(terms) {
		terms.RunsInPreview = true
		terms.Tiers = []record.Tier{record.Namespaces}
		terms.Request.Repeat = 1
	}
	_, err = terms.Executed(PlannedReports)
	return terms, hashed, err
}

// restrict fills in the request's defaults, and holds it to what the rules demand.
func restrict(r Request, admitted admission) Request {
	r.Dir = admitted.place.Dir
	r.Repeat = min(max(r.Repeat, 1), MaxRepeat)
	r.Jobs = min(max(r.Jobs, 1), MaxJobs)
	r.MinTests = max(r.MinTests, admitted.restrictions.MinTests)
	r.Timeout = timeout(r.Timeout, admitted.restrictions)
	return r
}

func timeout(asked time.Duration, restrictions grants.Restrictions) time.Duration {
	if restrictions.Timeout == 0 {
		return cmp.Or(asked, DefaultTimeout)
	}
	return min(cmp.Or(asked, restrictions.Timeout), restrictions.Timeout)
}

func mayRunInPreview(t Terms) bool {
	fullTier := t.Tiers[0] == record.Namespaces
	return t.Observe != "" && fullTier && !t.NeedsApproval && !t.Request.OfCommits
}
