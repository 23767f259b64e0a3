package toolchain

// A Preset is a set of strict rules for one runner or wrapper.
type Preset struct {
	Name  string
	Rules []PresetRule
}

// A PresetRule has the keys of a config's rule that a preset fills in.
type PresetRule struct {
	Name              string
	Argv, Flags, Args []string
	MinTests          int
}

// Patterns that the presets share.
const (
	// localPath is a relative path in which no part is "..".
	localPath = `(\./)?\.?[^./@~$][^/]*(/\.?[^./][^/]*)*/?`
	localDir  = `\.|` + localPath
	number    = `\d+`
	plainName = `\w[\w.:-]*`
)

// admitted is the flags and other words that a preset admits after a command's first words.
type admitted struct{ flags, args []string }

// runnerRule admits a command that starts a runner, and so must prove that a test passed.
func (a admitted) runnerRule(name string, argv ...string) PresetRule {
	rule := a.wrapperRule(name, argv...)
	rule.MinTests = 1
	return rule
}

// wrapperRule admits a command that may run tests which we cannot count.
func (a admitted) wrapperRule(name string, argv ...string) PresetRule {
	return PresetRule{Name: name, Argv: argv, Flags: a.flags, Args: a.args}
}

func onePreset(name string, rules ...PresetRule) []Preset {
	return []Preset{{Name: name, Rules: rules}}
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
