package setup

import (
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/policy"
)

// RisksOfGranting returns what doctor would say of the grants that come into force in a checkout once init has granted
// argv there. Those are more than the new rule if init opens gate 1 or adds the root. It reads nothing of the checkout.
func RisksOfGranting(c *config.Config, checkout string, argv []string) ([]string, error) {
	want := Wanted{Roots: []string{checkout}}
	// The rule's name and its steps, which have no hosts yet, add no risk.
	want.Entries = []grants.Entry{{Rule: grants.Rule{Reason: "offered", Argv: argv}}}
	granted, err := Grant(c, want)
	if err != nil {
		return nil, err
	}
	after, err := config.Parse(c.Home, []byte(granted.Text))
	if err != nil {
		return nil, err
	}
	return missing(risksOf(inForce(c, checkout)), risksOf(inForce(after, checkout))), nil
}

// inForce returns the grants by which a command can run in a checkout.
func inForce(c *config.Config, checkout string) grants.Grants {
	if !slices.Contains(c.Policy.Allowed, policy.ProcessSpawn) || !c.Roots.Holds(checkout) {
		return grants.Grants{}
	}
	isElsewhere := func(rule grants.Rule) bool { return !admitsIn(rule, []string{checkout}) }
	rules := slices.DeleteFunc(slices.Clone(c.Grants.Rules), isElsewhere)
	return grants.Grants{Prefixes: c.Grants.Prefixes, Rules: rules}
}

// risksOf describes the grants that allow far more than they seem to.
func risksOf(g grants.Grants) []string {
	var risks []string
	note := func(format string, args ...any) { risks = append(risks, fmt.Sprintf(format, args...)) }
	for _, prefix := range g.Prefixes {
		if grants.Launches(prefix) {
			note("the prefix %q is open-ended: the rest of the command can run anything", strings.Join(prefix, " "))
		}
	}
	for _, rule := range g.Rules {
		if rule.OpenEnded() {
			note("rule %q is open-ended: its patterns let %s run anything", rule.Name, rule.Argv[0])
		}
		for _, step := range rule.Prepare {
			if hosts := step.AllHosts(); len(hosts) > 0 && step.RunsCheckout() {
				note("rule %q gives %s to a step that %s",
					rule.Name, strings.Join(hosts, ", "), grants.RunsCheckoutWarning)
			}
		}
		if rule.WriteTree {
			note("rule %q has write_tree: its commands can change the checkout", rule.Name)
		}
	}
	return risks
}
