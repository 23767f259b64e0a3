package toolchain

import "slices"

// nodeRunner is `node --test`. Its hook is hooks/nodetest.js.
var nodeRunner = runner{
	name: Node,
	flagsAt: func(argv []string) int {
		if program(argv) != "node" {
			return 0
		}
		return slices.Index(argv, "--test") + 1
	},
	hook: &nodeHook,

	selectArgs: byPattern("--test-name-pattern"),

	presets: func() []Preset {
		words := allowedWords{
			flags: []string{
				"--test-only", "--test-force-exit", "--experimental-test-coverage", "--test-name-pattern=.+",
				"--test-skip-pattern=.+", "--test-concurrency=" + number, "--test-timeout=" + number,
				"--test-reporter=spec|tap|dot",
			},
			args: []string{`\./?`, localPath},
		}
		return presetWithSteps("node", prepareNodeRunner, words.runnerRule("node-test", "node", "--test"))
	},
}
