package grants

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/toolchain"
)

// An Entry is a rule as the config has it. It may name presets, in place of spelling out their words and steps.
type Entry struct {
	Rule
	// Preset makes the entry stand for that preset's rules, each with the entry's other keys.
	Preset string `toml:"preset"`
	// StepsOf names presets whose prepare steps come before the entry's own.
	StepsOf []string `toml:"steps_of"`
	// FetchHosts and PrivateFetchHosts go to each step that fetches.
	FetchHosts        []string `toml:"fetch_hosts"`
	PrivateFetchHosts []string `toml:"private_fetch_hosts"`
}

// Rules returns the rules that an entry stands for. They have not been validated.
func (e Entry) Rules() ([]Rule, error) {
	rules := []Rule{e.Rule}
	stepsOf, err := presetsNamed(e.StepsOf...)
	if err != nil {
		return nil, fmt.Errorf("steps_of: %w", err)
	}
	if e.Preset != "" {
		presets, err := presetsNamed(e.Preset)
		if err != nil {
			return nil, fmt.Errorf("preset: %w", err)
		}
		if e.Argv != nil || e.Allows != nil || e.Refuses != nil || e.SHA256 != "" || e.Observe != "" {
			return nil, errors.New("a preset takes no argv, allows, refuses, sha256 or observe")
		}
		rules = e.rulesOf(presets[0])
		stepsOf = append(presets, stepsOf...)
	}
	for i := range rules {
		rules[i].addSteps(stepsOf)
		for j, step := range rules[i].Prepare {
			if step.Fetches() {
				rules[i].Prepare[j].Hosts = slices.Concat(step.Hosts, e.FetchHosts)
				rules[i].Prepare[j].PrivateHosts = slices.Concat(step.PrivateHosts, e.PrivateFetchHosts)
			}
		}
	}
	return rules, nil
}

func presetsNamed(names ...string) ([]toolchain.Preset, error) {
	var named []toolchain.Preset
	for _, name := range names {
		all := toolchain.Presets()
		at := slices.IndexFunc(all, func(preset toolchain.Preset) bool { return preset.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("there is no preset %q; `fornax-acquire-exec init --help` lists them", name)
		}
		named = append(named, all[at])
	}
	return named, nil
}

func (e Entry) rulesOf(preset toolchain.Preset) []Rule {
	var rules []Rule
	for _, offered := range preset.Rules {
		rule := e.Rule
		rule.Name = strings.TrimPrefix(e.Name+"/"+offered.Name, "/")
		rule.Reason = cmp.Or(e.Reason, "the preset "+preset.Name)
		rule.Argv = offered.Argv
		rule.Flags = slices.Concat(offered.Flags, e.Flags)
		rule.Args = slices.Concat(offered.Args, e.Args)
		rule.MinTests = max(offered.MinTests, e.MinTests)
		rules = append(rules, rule)
	}
	return rules
}

// addSteps puts the presets' steps before the rule's own. The rule's own variables outrank theirs.
func (r *Rule) addSteps(presets []toolchain.Preset) {
	var steps []Step
	env := map[string]string{}
	for _, preset := range presets {
		preparation := preset.PreparationFor(r.Argv)
		for _, step := range preparation.Steps {
			steps = append(steps, stepOf(step))
		}
		maps.Copy(env, preparation.Env)
		r.Path = slices.Concat(r.Path, preparation.Path)
	}
	// No step that may run the checkout's code comes before another preset's that is kept or has hosts.
	if len(presets) > 1 {
		slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.rank(), b.rank()) })
	}
	r.Prepare = append(steps, r.Prepare...)
	if len(env) > 0 {
		maps.Copy(env, r.Env)
		r.Env = env
	}
}

func stepOf(step toolchain.Step) Step {
	return Step{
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
	}
}

func (s Step) rank() int {
	switch {
	case s.Keep:
		return 0
	case s.Fetch && !s.RunsCheckout():
		return 1
	case s.Fetch:
		return 2
	}
	return 3
}
