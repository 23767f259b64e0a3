package toolchain

// tapRunner is whatever prints the Test Anything Protocol, and Perl's prove, which sums that up.
var tapRunner = runner{
	name:           TAP,
	flagsAt:        afterProgram("prove"),
	flags:          []string{"--verbose"},
	wrappers:       []string{"perl", "tape", "tap"},
	influentialEnv: []string{"PERL5LIB", "PERL5OPT", "HARNESS_OPTIONS"},

	presets: func() []Preset {
		words := allowedWords{
			flags: []string{"-l", "-b", "-r", "-v", "-lr", "-lv", "-lrv", "--lib", "--recurse", "--verbose"},
			args:  []string{localPath},
		}
		tape := allowedWords{args: []string{localPath}}
		return presetWithSteps("tap", prepareTape,
			words.runnerRule("prove", "prove"), tape.runnerRule("npx-tape", "npx", "tape"))
	},
}

func prepareTape(program string) Preparation {
	if program != "npx" {
		return Preparation{}
	}
	return prepareNodeRunner(program)
}
