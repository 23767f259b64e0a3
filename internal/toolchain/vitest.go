package toolchain

import (
	"fornax-acquire-exec/internal/record"
)

// Vitest is the name of the runner in records.
const Vitest record.Runner = "vitest"

// Its hook is hooks/vitest.js.
var vitestRunner = runner{
	name: Vitest,
	at:   afterProgram("vitest"),
	hook: &nodeHook,

	only: func(tests []record.Case) []string {
		// Some versions put a space, or the file, before the name.
		return []string{"--testNamePattern=(^| )" + anyOf(tests) + "$"}
	},
	hookNarrows: true,

	presets: func() []Preset {
		return nodeRules("vitest", admitted{
			flags: []string{
				"--run", "--silent", "--coverage", "--passWithNoTests", "--no-file-parallelism", "-t=.+",
				"--testNamePattern=.+", "--bail=" + number, "--retry=" + number, "--testTimeout=" + number,
				`--maxWorkers=\d+%?`, `--shard=\d+/\d+`, "--project=" + plainName, "--reporter=default|verbose|dot",
			},
			args: []string{localPath},
		})
	},
}
