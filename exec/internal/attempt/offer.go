package attempt

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/ci"
	"fornax-acquire-exec/exec/internal/cli/setup"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
	"fornax-acquire-exec/internal/toolchain"
)

// offerInit ends the hint of a refusal with the line that would grant the command, if init can. It grants nothing.
func offerInit(c *config.Config, request gate.Request, refusal error) error {
	result := record.ResultOf(refusal)
	_, awaitsApproval := errors.AsType[gate.Unapproved](refusal)
	isRefusal := result.Reason == record.PolicyRefused || result.Reason == record.CwdOutsideRoots
	if !isRefusal || awaitsApproval || grants.CheckArgv(request.Argv) != nil || !initCanGrant(c, request) {
		return refusal
	}
	cwd, _ := os.Getwd() // the gates have found it
	dir := fspath.Real(fspath.Join(cwd, cmp.Or(request.Dir, ".")))
	checkout := c.CheckoutAround(dir)
	if c.HoldsHome(checkout) && !c.Roots.Holds(checkout) {
		return refusal
	}
	argv := request.Argv
	if len(argv) == 1 && strings.ContainsAny(argv[0], " \t\n") {
		return advise(result, "the command is also one word, and text is never split: leave out the quotes")
	}
	var advice []string
	if strings.Contains(argv[0], "=") {
		argv = slices.Concat([]string{"env"}, argv)
		advice = append(advice, "no shell reads the command, so set its variables with env: -- "+termtext.Command(argv))
	}
	risks, err := setup.RisksOfGranting(c, checkout, argv)
	if err != nil {
		return advise(result, "init cannot grant it: "+err.Error())
	}
	for _, risk := range risks {
		advice = append(advice, "warning: once init has allowed commands there, "+risk)
	}
	if runsAScript(argv) {
		advice = append(advice,
			"a shell's script can run anything; instead, use --cwd, and give one command's words after --")
	}
	if c.Policy.Allows(policy.ProcessSpawn) != nil {
		result.Hint = "" // it is gate 1's, which init opens too
	}
	if preset := presetFor(argv); preset != "" {
		advice = append(advice, "to allow it with its usual flags, run:",
			initLine("--preset", preset, "--root", checkout))
	}
	advice = append(advice, "to allow exactly this command there, run:",
		grants.InitLine(fspath.Place{Dir: dir, Checkout: checkout}, argv))
	return advise(result, advice...)
}

// offerSteps ends the hint of a run that lacked its dependencies with the line that would give its command the
// project's prepare steps, if it has none and init would add some.
func offerSteps(c *config.Config, terms gate.Terms, result record.Result) record.Result {
	isOperators := terms.Grant.Kind == record.ByRule || terms.Grant.Kind == record.ByPrefix
	if result.Reason != record.DependenciesMissing || len(terms.Prepare) > 0 || !isOperators {
		return result
	}
	request := setup.Request{
		Argv:   terms.Request.Argv,
		Wanted: setup.Wanted{Roots: []string{terms.Place.Checkout}, Dir: terms.Place.Dir},
	}
	granted, err := request.Grant(c)
	addsStep := func(change setup.Change) bool { return change.Kind == setup.AddsStep }
	if err != nil || !slices.ContainsFunc(granted.Changes, addsStep) {
		return result
	}
	return advise(result, "to give this command the project's prepare steps, run:",
		grants.InitLine(terms.Place, request.Argv))
}

// offerRepo ends the hint of a query's refusal with the line that would allow its repository, if init can.
func offerRepo(c *config.Config, q Query, refusal error) error {
	result := record.ResultOf(refusal)
	repo := q.Request.Repo
	lacksGrant := result.Reason == record.PolicyRefused && ci.AllowRepo(c, repo) != nil
	if !lacksGrant || repo == "" || !initCanOpenGate1(c, policy.NetworkCall, q.Effects) {
		return refusal
	}
	if _, err := setup.Grant(c, setup.Wanted{CIRepos: []string{repo}}); err != nil {
		return refusal
	}
	return advise(result, "to allow asking GitHub about it, run:", initLine("--ci-repo", repo))
}

// advise adds lines to a result's hint.
func advise(result record.Result, lines ...string) record.Result {
	return result.Try("%s", strings.TrimSpace(result.Hint+"\n"+strings.Join(lines, "\n")))
}

func initLine(flags ...string) string {
	return "fornax-acquire-exec init " + termtext.Command(flags) + " --write"
}

// initCanOpenGate1 reports whether gate 1 would allow a probe once init had added the probe's own effect.
func initCanOpenGate1(c *config.Config, own policy.Effect, others []policy.Effect) bool {
	widened := c.Policy
	widened.Allowed = append(slices.Clone(widened.Allowed), own)
	return widened.Allows(append(slices.Clone(others), own)...) == nil
}

// initCanGrant is false if what refuses the command is something else than a missing grant, such as root's ceiling.
func initCanGrant(c *config.Config, request gate.Request) bool {
	if !initCanOpenGate1(c, policy.ProcessSpawn, request.Effects) {
		return false
	}
	place, err := c.Locate(request.Dir)
	if err != nil {
		return record.ResultOf(err).Reason == record.CwdOutsideRoots
	}
	_, _, err = c.Grants.AdmitIn(request.Argv, place, c.Roots)
	return err != nil || c.Policy.Allows(policy.ProcessSpawn) != nil
}

func runsAScript(argv []string) bool {
	return slices.Contains(grants.Shells, filepath.Base(argv[0])) && len(argv) > 2 && strings.HasPrefix(argv[1], "-")
}

// presetFor names the preset that would admit argv, if one would.
func presetFor(argv []string) string {
	for _, preset := range toolchain.Presets() {
		rules, _ := grants.Entry{Preset: preset.Name}.Rules() // the preset exists
		if slices.ContainsFunc(rules, func(rule grants.Rule) bool { return rule.Admits(argv) }) {
			return preset.Name
		}
	}
	return ""
}
