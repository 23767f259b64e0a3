package setup

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/termtext"
	"fornax-acquire-exec/internal/toolchain"
)

// addRules gives each project entries of its own, so that what one is permitted another is not.
func (g *granter) addRules() error {
	for _, wanted := range g.want.Entries {
		if err := g.addEntry(wanted); err != nil {
			return err
		}
		if err := g.reread(); err != nil {
			return err
		}
	}
	for _, name := range g.want.RuleNames {
		at := slices.IndexFunc(g.now.Grants.Rules, func(rule grants.Rule) bool { return rule.Name == name })
		if at < 0 {
			return fmt.Errorf("the config has no rule named %q", name)
		}
		g.served = append(g.served, g.now.Grants.Rules[at].Entry)
	}
	return nil
}

// addEntry writes an entry, unless the rules that are there stand for all of it.
func (g *granter) addEntry(wanted grants.Entry) error {
	wanted.Roots = missing(nil, g.want.Roots)
	wanted.Network = g.want.Network
	rules, err := wanted.Rules()
	if err != nil {
		return err
	}
	isNeeded := false
	for _, rule := range rules {
		at := slices.IndexFunc(g.now.Grants.Rules, func(have grants.Rule) bool {
			serves := wanted.Preset == "" && have.Admits(wanted.Argv) || presetName(have) == rule.Name
			return serves && admitsIn(have, g.want.Roots)
		})
		if at < 0 {
			isNeeded = true
			continue
		}
		if err := g.extend(g.now.Grants.Rules[at], wanted); err != nil {
			return err
		}
	}
	if !isNeeded {
		return nil
	}
	g.served = append(g.served, len(g.now.Entries))
	if err := g.doc.Append(entryText(wanted)); err != nil {
		return err
	}
	if err := g.reread(); err != nil {
		return err
	}
	for _, rule := range g.rulesOf(len(g.now.Entries) - 1) {
		g.note(AddsCommand, commandOf(rule))
		g.noteSteps(rule)
		if rule.Network {
			g.note(AddsNetwork, "all of it for "+describe(rule))
		}
	}
	return nil
}

// extend gives a rule that is there the network if that is wanted, and the wanted steps if it is only this project's
// and has none.
func (g *granter) extend(have grants.Rule, wanted grants.Entry) error {
	g.served = append(g.served, have.Entry)
	entry := g.now.Entries[have.Entry]
	if wanted.Network && !have.Network {
		for _, rule := range g.rulesOf(have.Entry) {
			g.note(AddsNetwork, "all of it for "+describe(rule))
		}
		if err := g.doc.Set(rulePath(have.Entry, "network"), "true"); err != nil {
			return err
		}
	}
	takesSteps := len(have.Prepare) == 0 && have.Observe == "" && slices.Equal(have.Roots, wanted.Roots)
	if added := missing(entry.StepsOf, wanted.StepsOf); takesSteps && len(added) > 0 {
		g.note(AddsStep, "those of "+strings.Join(added, " and ")+" for "+describe(have))
		if err := g.doc.Extend(rulePath(have.Entry, "steps_of"), nil, added); err != nil {
			return err
		}
	}
	return g.reread()
}

func (g *granter) rulesOf(entry int) []grants.Rule {
	isAnothers := func(rule grants.Rule) bool { return rule.Entry != entry }
	return slices.DeleteFunc(slices.Clone(g.now.Grants.Rules), isAnothers)
}

// noteSteps names the steps that a rule takes from other presets than its own.
func (g *granter) noteSteps(rule grants.Rule) {
	for _, preset := range g.now.Entries[rule.Entry].StepsOf {
		g.note(AddsStep, fmt.Sprintf("those of the preset %s, which `doctor --preset %[1]s` shows", preset))
	}
}

// presetName is a rule's name without the number of a later project.
func presetName(rule grants.Rule) string {
	base, number, _ := strings.Cut(rule.Name, ".")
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
func isPlainPreset(rule grants.Rule, entry grants.Entry) bool {
	opensNetwork := rule.NeedsNetwork()
	opensHost := rule.WriteTree || len(rule.Readable) > 0 || len(rule.PassEnv) > 0 || len(entry.Env) > 0
	isItsOrigin := func(origin toolchain.PresetRule) bool { return origin.Name == rule.Name }
	isPreset := slices.ContainsFunc(toolchain.Presets(), func(preset toolchain.Preset) bool {
		return slices.ContainsFunc(preset.Rules, isItsOrigin)
	})
	return isPreset && !opensNetwork && !opensHost && len(rule.Services) == 0
}

func commandOf(rule grants.Rule) string { return termtext.Command(rule.Argv) }

func describe(rule grants.Rule) string {
	if len(rule.Roots) == 0 {
		return "rule " + input.TOMLString(rule.Name) + ", in every root"
	}
	return "rule " + input.TOMLString(rule.Name) + ", in " + strings.Join(rule.Roots, " and ")
}
