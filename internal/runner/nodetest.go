package runner

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

const nodeName record.Runner = "node"

// nodeRunner is `node --test`. Its hook is hooks/nodetest.js. Where that does not reach, its TAP is read.
var nodeRunner = runner{
	name: nodeName,
	at: func(argv []string) int {
		if program(argv) != "node" {
			return 0
		}
		return slices.Index(argv, "--test") + 1
	},
	hook: &nodeHook,

	collect: func(r *Run, end Ending) {
		// With no file to run, no process loads the hook.
		if r.runner == "" && strings.Contains(string(end.Run.Output), "ℹ tests 0\nℹ suites 0\n") {
			r.claim(nodeName)
		}
	},
	signs: []sign{misused("node: bad option: "), misused("Could not find '")},

	only: byPattern("--test-name-pattern"),

	presets: func() []Preset {
		words := admitted{
			flags: []string{
				"--test-only", "--test-force-exit", "--experimental-test-coverage", "--test-name-pattern=.+",
				"--test-skip-pattern=.+", "--test-concurrency=" + number, "--test-timeout=" + number,
				"--test-reporter=spec|tap|dot",
			},
			args: []string{`\./?`, localPath},
		}
		return onePreset("node", words.runnerRule("node-test", "node", "--test"))
	},
}
