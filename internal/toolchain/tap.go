package toolchain

import (
	"fornax-acquire-exec/internal/record"
)

// TAP is the name of the runner in records.
const TAP record.Runner = "tap"

// tapRunner is whatever prints the Test Anything Protocol, and Perl's prove, which sums that up.
var tapRunner = runner{
	name:     TAP,
	at:       afterProgram("prove"),
	flags:    []string{"--verbose"},
	wraps:    []string{"perl", "tape", "tap"},
	steering: []string{"PERL5LIB", "PERL5OPT", "HARNESS_OPTIONS"},

	presets: func() []Preset {
		words := admitted{
			flags: []string{"-l", "-b", "-r", "-v", "-lr", "-lv", "-lrv", "--lib", "--recurse", "--verbose"},
			args:  []string{localPath},
		}
		tape := admitted{args: []string{localPath}}
		return onePreset("tap", words.runnerRule("prove", "prove"), tape.runnerRule("npx-tape", "npx", "tape"))
	},
}
