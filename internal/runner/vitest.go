package runner

import "fornax-acquire-exec/internal/record"

const vitestName record.Runner = "vitest"

// Its hook is hooks/vitest.js.
var vitestRunner = runner{
	name: vitestName,
	at:   afterProgram("vitest"),
	hook: &nodeHook,

	newParser: byTotals(vitestName, `^ +Tests  (\d+ .* \(\d+\)|no tests)$|^No test files found, exiting with code`),
	openers:   []string{"      Tests  ", " Test Files  ", "No test files found"},
	signs: []sign{
		cannotFetch("MISSING DEPENDENCY"),
		misused("CACError: "),
		foundNoTests("No test files found"),
	},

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
