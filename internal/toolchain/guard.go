package toolchain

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
