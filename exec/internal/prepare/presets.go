// Package prepare decides about prepare steps: which a preset brings, which a tree needs, and what
// a failed one means. It runs nothing.
package prepare

import (
	"slices"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/toolchain"
)

// Rules returns a preset's rules with the prepare steps that its toolchain gives them.
func Rules(preset grants.Preset) []grants.Rule {
	rules := slices.Clone(preset.Rules)
	for _, known := range toolchain.Presets() {
		if known.Name != preset.Name || known.Prepare == nil {
			continue
		}
		for i, rule := range rules {
			rules[i] = withPreparation(rule, known.Prepare(rule.Argv[0]))
		}
	}
	return rules
}

func withPreparation(rule grants.Rule, preparation toolchain.Preparation) grants.Rule {
	rule.Path = preparation.Path
	rule.Env = preparation.Env
	for _, step := range preparation.Steps {
		rule.Prepare = append(rule.Prepare, grants.Step{
			Argv:         step.Argv,
			CommandWords: step.CommandWords,
			Env:          step.Env,
			Script:       step.Script,
			When:         step.When,
			Unless:       step.Unless,
			Mentions:     step.Mentions,
			Fetch:        step.Fetch,
			NeedsHost:    step.NeedsHost,
			Keep:         step.Keep,
			Optional:     step.Optional,
			Warm:         step.Warm,
		})
	}
	return rule
}
