package toolchain

import (
	"slices"

	"fornax-acquire-exec/internal/stepscript"
)

// A Preset is a set of strict rules for one runner or wrapper.
type Preset struct {
	Name  string
	Rules []PresetRule
	// Prepare, if not nil, says what a rule for this program needs to run in a fresh clone.
	Prepare func(program string) Preparation
	// BeforeMake, if not nil, are the steps that write a makefile. make gets them in the place of the others.
	BeforeMake []Step
}

// PreparationFor is what a command needs of the preset. One that is not the preset's own, such as a wrapper, gets what
// the preset's first command would, and none of its words go to the steps.
func (p Preset) PreparationFor(argv []string) Preparation {
	if p.Prepare == nil {
		return Preparation{}
	}
	if len(argv) > 0 && slices.ContainsFunc(p.Rules, func(rule PresetRule) bool { return rule.Argv[0] == argv[0] }) {
		return p.Prepare(argv[0])
	}
	if p.BeforeMake != nil && len(argv) > 0 && Recognise(argv).IsMake() {
		return Preparation{Steps: p.BeforeMake}
	}
	preparation := p.Prepare(p.Rules[0].Argv[0])
	for i := range preparation.Steps {
		preparation.Steps[i].CommandWords = nil
	}
	return preparation
}

// A PresetRule has the keys of a config's rule that a preset fills in.
type PresetRule struct {
	Name              string
	Argv, Flags, Args []string
	MinTests          int
}

// A Preparation has the keys of a config's rule that get a fresh clone ready for its tests.
type Preparation struct {
	Steps []Step
	Path  []string
	Env   map[string]string
}

// A Step has the keys of a config's prepare step that a preset fills in, which are all but its hosts.
// adr/7-keep.md says why each step is kept or not.
type Step struct {
	Argv, CommandWords     []string
	Env                    map[string]string
	Script                 stepscript.Name
	When, Unless, Mentions []string
	Fetch, NeedsHost       bool
	Keep, Optional, Warm   bool
}

// Patterns that the presets share.
const (
	// localPath is a relative path in which no part is "..".
	localPath = `(\./)?\.?[^./@~$][^/]*(/\.?[^./][^/]*)*/?`
	localDir  = `\.|` + localPath
	number    = `\d+`
	plainName = `\w[\w.:-]*`
)

// allowedWords is the flags and other words that a preset admits after a command's first words.
type allowedWords struct{ flags, args []string }

// runnerRule admits a command that starts a runner, and so must prove that a test passed.
func (a allowedWords) runnerRule(name string, argv ...string) PresetRule {
	rule := a.wrapperRule(name, argv...)
	rule.MinTests = 1
	return rule
}

// wrapperRule admits a command that may run tests which we cannot count.
func (a allowedWords) wrapperRule(name string, argv ...string) PresetRule {
	return PresetRule{Name: name, Argv: argv, Flags: a.flags, Args: a.args}
}

func onePreset(name string, rules ...PresetRule) []Preset {
	return []Preset{{Name: name, Rules: rules}}
}

func presetWithSteps(name string, prepare func(program string) Preparation, rules ...PresetRule) []Preset {
	return []Preset{{Name: name, Rules: rules, Prepare: prepare}}
}

// Presets returns the presets of all runners and wrappers.
func Presets() []Preset {
	var presets []Preset
	for _, r := range runners {
		if r.presets != nil {
			presets = append(presets, r.presets()...)
		}
	}
	return presets
}

// ShellScript is the argv that runs a step's script with sh, given its $0 and what follows.
func ShellScript(words ...string) []string {
	return append([]string{"sh", "-c", `eval "$` + stepscript.Variable + `"`}, words...)
}
