package setup

import (
	"errors"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/input"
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

func (g *granter) addServicesTo(index int, entry grants.Entry, rule grants.Rule) error {
	var presets []string
	for _, service := range entry.Services {
		presets = append(presets, service.Preset)
	}
	added := missing(presets, g.want.Services)
	if len(added) == 0 {
		return nil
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
