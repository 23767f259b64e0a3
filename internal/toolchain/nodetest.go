package toolchain

import (
	"slices"

	"fornax-acquire-exec/internal/record"
)

// Node is the name of the runner in records.
const Node record.Runner = "node"

// nodeRunner is `node --test`. Its hook is hooks/nodetest.js.
var nodeRunner = runner{
	name: Node,
	at: func(argv []string) int {
		if program(argv) != "node" {
			return 0
		}
		return slices.Index(argv, "--test") + 1
	},
	hook: &nodeHook,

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
