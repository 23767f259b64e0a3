package grants

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/toolchain"
)

// A Preset is a set of strict rules for one test runner or wrapper.
type Preset struct {
	Name  string
	Rules []Rule
}

// Presets returns the rules that `init --preset` offers. Each runner's file has their words.
func Presets() []Preset {
	var presets []Preset
	for _, offered := range toolchain.Presets() {
		preset := Preset{Name: offered.Name}
		for _, rule := range offered.Rules {
			preset.Rules = append(preset.Rules, Rule{
				Name:     rule.Name,
				Reason:   "rerun a checkout's tests with " + strings.Join(rule.Argv, " "),
				Argv:     rule.Argv,
				Flags:    slices.Clone(rule.Flags),
				Args:     slices.Clone(rule.Args),
				MinTests: rule.MinTests,
			})
		}
		presets = append(presets, preset)
	}
	return presets
}

// presetFor names the preset that would admit argv, if one would.
func presetFor(argv []string) string {
	for _, preset := range Presets() {
		if slices.ContainsFunc(preset.Rules, func(r Rule) bool { return r.miss(argv) == nil }) {
			return preset.Name
		}
	}
	return ""
}
