package toolchain

import (
	"strings"

	"fornax-acquire-exec/internal/record"
)

// Its hook is hooks/bats.bash.
var batsRunner = runner{
	name:    Bats,
	flagsAt: afterProgram("bats"),
	hook: &hook{
		setEnv: func(env *environment) {
			expandsToItself := strings.NewReplacer(`\`, `\\`, `$`, `\$`, "`", "\\`")
			env.setDefault("BASH_ENV", expandsToItself.Replace(env.path("bats.bash")))
		},
		files: func(*environment) map[string]string { return map[string]string{"bats.bash": source("bats.bash")} },
	},
	linger:         reportGrace, // it does not wait for its --report-formatter
	influentialEnv: []string{"BATS_LIB_PATH", "BATS_TEST_RETRIES", "BATS_TEST_TIMEOUT"},

	selectArgs: func(tests []record.Case) []string { return []string{"--filter", "^" + anyOf(tests) + "$"} },

	presets: func() []Preset {
		words := allowedWords{
			flags: []string{
				"-r", "-t", "-T", "--recursive", "--tap", "--timing", "--print-output-on-failure", "-f=.+",
				"--filter=.+", `--filter-tags=[\w:,!-]+`, "-j=" + number, "--jobs=" + number,
			},
			args: []string{`\./?`, localPath},
		}
		return onePreset("bats", words.runnerRule("bats", "bats"))
	},
}
