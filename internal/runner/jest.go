package runner

import "fornax-acquire-exec/internal/record"

const jestName record.Runner = "jest"

// Its hook is hooks/jest.js.
var jestRunner = runner{
	name: jestName,
	at:   afterProgram("jest"),
	hook: &nodeHook,

	newParser: byTotals(jestName, `^Tests: +(\d+ [a-z]+, )*\d+ total$|^No tests found, exiting with code`),
	openers:   []string{"Tests:  ", "Test Suites: ", "No tests found"},
	signs: []sign{
		cannotFetch("Validation Error:", "Preset ", " not found"),
		cannotFetch("Validation Error:", "Test environment ", " cannot be found"),
		cannotFetch("Validation Error:", "Module ", " option was not found"),
		misused("Unrecognized option ", "Unrecognized CLI Parameter"),
		foundNoTests("No tests found, exiting with code"),
	},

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
