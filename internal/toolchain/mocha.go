package toolchain

import (
	"fornax-acquire-exec/internal/record"
)

// Mocha is the name of the runner in records.
const Mocha record.Runner = "mocha"

// Its hook is hooks/mocha.js.
var mochaRunner = runner{
	name: Mocha,
	at:   afterProgram("mocha", "_mocha"),
	hook: &nodeHook,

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
