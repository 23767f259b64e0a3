package gate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// Admitted is a request that both gates allow. Its zero value allows nothing.
type Admitted struct {
	valid bool
	terms Terms
	host  Host
	git   Git
}

// Terms returns what the gates allowed.
func (a Admitted) Terms() Terms { return a.terms.clone() }

// Git allows asking git about the request's checkout.
func (a Admitted) Git() Git { return a.git }

// A Decision is what the gates said. Beside an error, it says how far they came, and admits nothing.
type Decision struct {
	Gates record.Gates
	Grant *record.Grant
	// Terms are nil unless a grant matched the command. Beside an error, they are what was not allowed.
	Terms    *Terms
	Admitted Admitted
}

// Admit applies both gates. The executor calls it, and each supervisor calls it again.
func Admit(c *config.Config, host Host, r Request) (Decision, error) {
	if err := AllowHost(c, policy.ProcessSpawn, r.Effects); err != nil {
		return Decision{Gates: record.HostDenied()}, err
	}
	granted, err := findGrant(c, r)
	if err != nil {
		return Decision{Gates: record.StoppedAtGrants(err)}, err
	}
	terms, hashed, termsErr := workOutTerms(c, host, r, granted)
	if granted.permissions.NeedsNetwork() {
		if err := c.Policy.Allows(policy.NetworkCall); err != nil {
			gates := record.Gates{HostPolicy: record.Deny, ExecutorGrants: record.Allow}
			return Decision{Gates: gates, Grant: &granted.grant, Terms: &terms}, err
		}
	}
	if record.IsRefusal(termsErr) {
		return Decision{Gates: record.StoppedAtGrants(termsErr), Terms: &terms}, termsErr
	}
	allowed := Decision{Gates: record.BothAllowed(), Grant: &granted.grant, Terms: &terms}
	if termsErr != nil {
		return allowed, termsErr
	}
	allowed.Admitted = Admitted{
		valid: true,
		terms: terms.clone(),
		host:  Host{Env: inherited(c, host, granted), Hashed: hashed, Salt: host.Salt},
		git:   newGit(c, host.Env, granted.place),
	}
	return allowed, nil
}

// AllowHost is gate 1, for a probe's own effect and any others that were asked for.
func AllowHost(c *config.Config, own policy.Effect, others []policy.Effect) error {
	return c.Policy.Allows(append(slices.Clone(others), own)...)
}

// workOutTerms also returns the fingerprint of the command's program, and why the terms cannot be met,
// if they cannot.
func workOutTerms(c *config.Config, host Host, r Request, granted grantedCommand) (Terms, Fingerprint, error) {
	terms := Terms{
		Request:       restrict(r, granted),
		Config:        record.Sum(c.Text),
		Confinement:   defaultConfinement(c, granted.place),
		RuleEnv:       slices.Sorted(maps.Keys(granted.permissions.Env)),
		MaxCache:      c.MaxCache,
		Grant:         granted.grant,
		NeedsApproval: granted.restrictions.Approval || c.Approval.Covers(r.Probe),
		Observe:       granted.permissions.Observe,
	}
	terms.Limits = terms.Limits.Lowest(granted.restrictions.Limits)
	// A question about commits never touches the user's checkout.
	terms.WriteTree = granted.permissions.WriteTree && !r.OfCommits
	terms.CopyTree = granted.permissions.CopyTree || granted.permissions.WriteTree && r.OfCommits

	launcher := newLauncher(c, host, terms)
	terms.Prepare = launcher.ruleSteps(granted)
	terms.Services = launcher.services(granted.permissions)
	for _, step := range granted.repoSteps {
		terms.Prepare = append(terms.Prepare, launcher.repoStep(step))
		terms.NeedsApproval = terms.NeedsApproval || step.restrictions.Approval
		terms.Limits = terms.Limits.Lowest(step.restrictions.Limits)
	}
	builtLater := r.OfCommits || len(terms.Prepare) > 0
	command, hashed, err := launcher.command(granted, builtLater)
	terms.Command = command
	if err != nil {
		return terms, hashed, err
	}
	if r.JUnit != "" {
		terms.Reports, err = toolchain.ParseGlob("--junit", r.JUnit, granted.place)
		if err != nil {
			return terms, hashed, err
		}
	}
	for _, typed := range r.Artifacts {
		glob, err := toolchain.ParseGlob("--artifact", typed, granted.place)
		if err != nil {
			return terms, hashed, err
		}
		terms.Artifacts = append(terms.Artifacts, glob)
	}
	if r.Preview && mayRunInPreview(terms) {
		terms.RunsInPreview = true
		terms.Tiers = []record.Tier{record.Namespaces}
		terms.Request.Repeat = 1
	}
	// This refuses a selection of tests that the command cannot be narrowed to.
	_, err = toolchain.Instrument(terms.toolchainCommand(TreeFacts{}, reportsPlaceholder))
	return terms, hashed, err
}

// defaultConfinement is what the config says before any rule has.
func defaultConfinement(c *config.Config, place fspath.Place) Confinement {
	return Confinement{
		Home:          c.Home,
		Place:         place,
		Tiers:         Tiers(c.Sandbox),
		AcceptsWeaker: c.Sandbox.AcceptsWeaker(),
		Limits:        c.Lowest(c.Policy.Ceiling.Limits),
		Hidden:        []string{string(c.Home), c.Home.Config(), c.Home.State(), c.KeyFile()},
	}
}

// Tiers lists the tiers that a mode allows, in the order in which to try them. Only Linux has the two that
// confine, so elsewhere nothing runs unless the mode is "off".
func Tiers(mode policy.SandboxMode) []record.Tier {
	switch mode {
	case policy.SandboxRequired:
		return []record.Tier{record.Namespaces}
	case policy.SandboxOff:
		return []record.Tier{record.Process}
	}
	return []record.Tier{record.Namespaces, record.Landlock}
}

// restrict fills in the request's defaults, and holds it to what the rules demand.
func restrict(r Request, granted grantedCommand) Request {
	r.Dir = granted.place.Dir
	r.Repeat = min(max(r.Repeat, 1), MaxRepeat)
	r.Jobs = min(max(r.Jobs, 1), MaxJobs)
	r.MinTests = max(r.MinTests, granted.restrictions.MinTests)
	r.Timeout = timeout(r.Timeout, granted.restrictions)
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
	isPlainRerun := !t.Request.OfCommits && t.Request.Probe != record.Diagnose && len(t.Artifacts) == 0
	return t.Observe != "" && fullTier && !t.NeedsApproval && isPlainRerun
}
