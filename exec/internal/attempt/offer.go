package attempt

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	checkout := c.CheckoutAround(fspath.Real(fspath.Join(cwd, cmp.Or(request.Dir, "."))))
	if c.HoldsHome(checkout) && !c.Roots.Holds(checkout) {
		return refusal
	}
	argv := request.Argv
	advice := []string{result.Hint}
	if strings.Contains(argv[0], "=") {
		argv = slices.Concat([]string{"env"}, argv)
		advice = append(advice, "no shell reads the command, so set its variables with env: -- "+termtext.Command(argv))
	}
	if runsAScript(argv) {
		advice = append(advice,
			"a shell's script can run anything; instead, use --cwd, and give one command's words after --")
	}
	if preset := presetFor(argv); preset != "" {
		advice = append(advice, "`fornax-acquire-exec init --preset "+preset+"` allows its usual flags too")
	}
	advice = append(advice, "to allow exactly this command there, run:", grants.InitLine(checkout, argv))
	return result.Try("%s", strings.TrimSpace(strings.Join(advice, "\n")))
}

// initCanGrant is false if what refuses the command is something else than a missing grant, such as root's ceiling.
func initCanGrant(c *config.Config, request gate.Request) bool {
	widened := c.Policy
	widened.Allowed = append(slices.Clone(widened.Allowed), policy.ProcessSpawn)
	if widened.Allows(append(slices.Clone(request.Effects), policy.ProcessSpawn)...) != nil {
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
