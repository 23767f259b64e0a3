package toolchain

import (
	"strings"

	"fornax-acquire-exec/internal/record"
)

// Bats is the name of the runner in records.
const Bats record.Runner = "bats"

// Its hook is hooks/bats.bash.
var batsRunner = runner{
	name: Bats,
	at:   afterProgram("bats"),
	hook: &hook{
		point: func(env *environment) {
			expandsToItself := strings.NewReplacer(`\`, `\\`, `$`, `\$`, "`", "\\`")
			env.offer("BASH_ENV", expandsToItself.Replace(env.path("bats.bash")))
		},
		files: func(*environment) map[string]string { return map[string]string{"bats.bash": source("bats.bash")} },
	},
	linger:   reportGrace, // it does not wait for its --report-formatter
	steering: []string{"BATS_LIB_PATH", "BATS_TEST_RETRIES", "BATS_TEST_TIMEOUT"},

	only: func(tests []record.Case) []string { return []string{"--filter", "^" + anyOf(tests) + "$"} },

	presets: func() []Preset {
		words := admitted{
			flags: []string{
				"-r", "-t", "-T", "--recursive", "--tap", "--timing", "--print-output-on-failure", "-f=.+",
				"--filter=.+", `--filter-tags=[\w:,!-]+`, "-j=" + number, "--jobs=" + number,
			},
			args: []string{`\./?`, localPath},
		}
		return onePreset("bats", words.runnerRule("bats", "bats"))
	},
}
