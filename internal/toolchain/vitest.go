package toolchain

import (
	"strings"

	"fornax-acquire-exec/internal/record"
)

// Its hook is hooks/vitest.js.
var vitestRunner = runner{
	name:    Vitest,
	flagsAt: afterProgram("vitest"),
	hook:    &nodeHook,

	selectArgs: func(tests []record.Case) []string {
		// Some versions put a space, or the file, before the name. Since version 5, " > " joins its parts.
		names := strings.ReplaceAll(anyOf(tests), " > ", " (> )?")
		return []string{"--testNamePattern=(^| )" + names + "$"}
	},
	hookSelects: true,
	seedArgs:    withSeed("--sequence.seed=", "--sequence.shuffle.tests"),
	usual:       []string{"npx", "vitest", "run"},

	presets: func() []Preset {
		return nodeRules("vitest", allowedWords{
			flags: []string{
				"--run", "--silent", "--coverage", "--passWithNoTests", "--no-file-parallelism", "-t=.+",
				"--testNamePattern=.+", "--bail=" + number, "--retry=" + number, "--testTimeout=" + number,
				`--maxWorkers=\d+%?`, `--shard=\d+/\d+`, "--project=" + plainName, "--reporter=default|verbose|dot",
			},
			args: []string{localPath},
		})
	},
}
