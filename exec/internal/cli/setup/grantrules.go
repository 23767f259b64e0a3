package setup

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/termtext"
)

// addRules gives each project rules of its own, so that what one is permitted another is not.
func (g *granter) addRules() error {
	for _, wanted := range g.want.Rules {
		at := slices.IndexFunc(g.now.Grants.Rules, func(rule grants.Rule) bool {
			return presetName(rule) == wanted.Name && admitsIn(rule, g.want.Roots)
		})
		if at < 0 {
			at = len(g.now.Grants.Rules)
			if err := g.appendRule(wanted); err != nil {
				return err
			}
		} else if err := g.addNetwork(at); err != nil {
			return err
		}
		if err := g.reread(); err != nil {
			return err
		}
		g.served = append(g.served, at)
	}
	for _, name := range g.want.RuleNames {
		if !g.hasRule(name) {
			return fmt.Errorf("the config has no rule named %q", name)
		}
	}
	return nil
}

func (g *granter) hasRule(name string) bool {
	return slices.ContainsFunc(g.now.Grants.Rules, func(rule grants.Rule) bool { return rule.Name == name })
}

func (g *granter) appendRule(rule grants.Rule) error {
	base := rule.Name
	for n := 2; g.hasRule(rule.Name); n++ {
		rule.Name = base + numberMark + strconv.Itoa(n)
	}
	rule.Roots = missing(nil, g.want.Roots)
	rule.Network = g.want.Network
	g.note(AddsCommand, commandOf(rule))
	if rule.Network {
		g.note(AddsNetwork, "all of it for "+describe(rule))
	}
	return g.doc.Append(ruleText(rule))
}

// addNetwork gives the network, if it is wanted, to a rule that is there.
func (g *granter) addNetwork(at int) error {
	have := g.now.Grants.Rules[at]
	if !g.want.Network || have.Network {
		return nil
	}
	g.note(AddsNetwork, "all of it for "+describe(have))
	return g.doc.Set(rulePath(at, "network"), "true")
}

// numberMark comes between a preset's name for a rule and the number of a later project.
const numberMark = "."

func presetName(rule grants.Rule) string {
	base, number, _ := strings.Cut(rule.Name, numberMark)
	if _, err := strconv.Atoi(number); err != nil {
		return rule.Name
	}
	return base
}

// admitsIn reports whether the rule's roots hold all of the directories.
func admitsIn(rule grants.Rule, dirs []string) bool {
	return len(rule.Roots) == 0 || len(notHeld(rule.Roots, dirs)) == 0
}

// isPlainPreset reports whether init wrote the rule for a first project, and it opens nothing of the host's.
func isPlainPreset(rule grants.Rule) bool {
	hasHosts := slices.ContainsFunc(rule.Prepare, func(step grants.Step) bool { return len(step.AllHosts()) > 0 })
	opensNetwork := hasHosts || rule.Network || len(rule.HostPorts) > 0
	opensHost := rule.WriteTree || len(rule.Readable) > 0 || len(rule.PassEnv) > 0
	isItsOrigin := func(origin grants.Rule) bool {
		return origin.Name == rule.Name && len(rule.Env) <= len(origin.Env)
	}
	isPreset := slices.ContainsFunc(grants.Presets(), func(preset grants.Preset) bool {
		return slices.ContainsFunc(preset.Rules, isItsOrigin)
	})
	return isPreset && !opensNetwork && !opensHost
}

func commandOf(rule grants.Rule) string { return termtext.Command(rule.Argv) }

func describe(rule grants.Rule) string {
	if len(rule.Roots) == 0 {
		return "rule " + input.TOMLString(rule.Name) + ", in every root"
	}
	return "rule " + input.TOMLString(rule.Name) + ", in " + strings.Join(rule.Roots, " and ")
}
