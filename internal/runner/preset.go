package runner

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

// A Guard lists what a prefix does not admit for a runner: flags that run another program, load other
// configuration or change directory. A list of bad flags is never complete, so this is a second line of
// defence; strict rules are the first.
type Guard struct {
	Programs []string
	// One of Verbs, if there are any, must follow the program.
	Verbs []string
	// Long flags are refused, whatever their dashes.
	Long []string
	// Short letters are refused, also inside a cluster such as -xp.
	Short string
	// Valued letters end a cluster, because the rest is their value.
	Valued string
	// Patterns are flags whose value is a pattern, and so no path.
	Patterns []string
	// Sigils are first characters that make a plain word load something, even as the value of a flag.
	Sigils string
	// Own, if there are any, are the only flags allowed before "--".
	Own []string
}

// Guards returns the guards of all runners.
func Guards() []Guard {
	var guards []Guard
	for _, r := range runners {
		if r.guard != nil {
			guards = append(guards, *r.guard)
		}
	}
	return guards
}

// Changes lists the commands of a runner's program that change something or print a credential, without the
// program's name. One that ends in * does so whatever follows.
func Changes(program string) []string {
	var commands []string
	for _, r := range runners {
		commands = append(commands, r.changes[program]...)
	}
	return commands
}
