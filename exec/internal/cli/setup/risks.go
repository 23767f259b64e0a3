package setup

import (
	"fmt"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/grants"
)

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
