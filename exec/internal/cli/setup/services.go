package setup

import (
	"errors"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/termtext"
)

func (g *granter) addServices() error {
	if len(g.want.Services) == 0 {
		return nil
	}
	hasRule := false
	for i, entry := range g.now.Entries {
		rule := g.rulesOf(i)[0]
		if !g.isMeant(rule) || rule.Observe != "" {
			continue
		}
		hasRule = true
		if err := g.addServicesTo(i, entry, rule); err != nil {
			return err
		}
	}
	if !hasRule {
		return errors.New("no rule holds here, so the service would go to none: give -- ARGV... or --preset too")
	}
	return nil
}

// isShared reports whether the rule holds beyond the checkouts that init was asked about.
func (g *granter) isShared(rule grants.Rule) bool {
	var checkouts []string
	for _, dir := range g.want.Around {
		checkouts = append(checkouts, dir, g.now.CheckoutAround(dir))
	}
	isElsewhere := func(root string) bool {
		return !slices.ContainsFunc(checkouts, func(checkout string) bool { return fspath.Within(root, checkout) })
	}
	if len(rule.Roots) == 0 {
		return slices.ContainsFunc(g.now.Roots, isElsewhere)
	}
	return slices.ContainsFunc(rule.Roots, isElsewhere)
}

func (g *granter) isNamed(entry int) bool {
	return slices.ContainsFunc(g.rulesOf(entry), func(rule grants.Rule) bool {
		return slices.Contains(g.want.RuleNames, rule.Name)
	})
}

func (g *granter) addServicesTo(index int, entry grants.Entry, rule grants.Rule) error {
	var presets []string
	for _, service := range entry.Services {
		presets = append(presets, service.Preset)
	}
	added := missing(presets, g.want.Services)
	if len(added) == 0 {
		return nil
	}
	if g.isShared(rule) && !g.isNamed(index) {
		return errors.New(describe(rule) + " may serve other projects, and their tests would get the service too: " +
			"if you mean that, add --rule " + termtext.Word(rule.Name))
	}
	var tables []string
	for _, preset := range slices.Concat(presets, added) {
		tables = append(tables, "{ preset = "+input.TOMLString(preset)+" }")
	}
	path := rulePath(index, "service")
	if slices.Contains(presets, "") || len(presets) > 0 && !g.doc.HasValue(path) {
		return errors.New(describe(rule) + " spells out its services, so add one there with preset = " +
			input.TOMLString(added[0]))
	}
	for _, preset := range added {
		g.note(AddsService, preset+" for "+describe(rule))
	}
	return g.doc.Set(path, "["+strings.Join(tables, ", ")+"]")
}
