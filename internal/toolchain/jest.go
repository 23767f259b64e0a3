package toolchain

import (
	"fornax-acquire-exec/internal/record"
)

// Jest is the name of the runner in records.
const Jest record.Runner = "jest"

// Its hook is hooks/jest.js.
var jestRunner = runner{
	name: Jest,
	at:   afterProgram("jest"),
	hook: &nodeHook,

	only:        byPattern("--testNamePattern"),
	hookNarrows: true,

	presets: func() []Preset {
		return nodeRules("jest", admitted{
			flags: []string{
				"-i", "--ci", "--bail", "--verbose", "--silent", "--coverage", "--runInBand", "--forceExit",
				"--no-cache", "--passWithNoTests", "--detectOpenHandles", "--watchAll=false", "-t=.+",
				"--testNamePattern=.+", `-w=\d+%?`, `--maxWorkers=\d+%?`, "--testTimeout=" + number, `--shard=\d+/\d+`,
			},
			args: []string{localPath},
		})
	},
}
