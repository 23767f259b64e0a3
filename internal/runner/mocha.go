package runner

import "fornax-acquire-exec/internal/record"

const mochaName record.Runner = "mocha"

// Its hook is hooks/mocha.js.
var mochaRunner = runner{
	name: mochaName,
	at:   afterProgram("mocha", "_mocha"),
	hook: &nodeHook,

	newParser: byTotals(mochaName, `^  \d+ (passing \(\d+\w+\)|pending|failing)$`),
	openers:   []string{"  0 ", "  1", "  2", "  3", "  4", "  5", "  6", "  7", "  8", "  9"},
	signs: []sign{
		misused("Error: Not enough arguments following: "),
		foundNoTests("Error: No test files found"),
	},

	only:        byPattern("--grep"),
	hookNarrows: true,

	presets: func() []Preset {
		return nodeRules("mocha", admitted{
			flags: []string{
				"-b", "--bail", "--exit", "--recursive", "--parallel", "--check-leaks", "--forbid-only", "-g=.+",
				"--grep=.+", "-f=.+", "--fgrep=.+", `-t=\d+m?s?`, `--timeout=\d+m?s?`, "--retries=" + number,
				"--jobs=" + number, "-R=spec|dot|min|list|tap", "--reporter=spec|dot|min|list|tap",
			},
			args: []string{localPath},
		})
	},
}
