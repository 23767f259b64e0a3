package toolchain

// Its hook is hooks/mocha.js.
var mochaRunner = runner{
	name:    Mocha,
	flagsAt: afterProgram("mocha", "_mocha"),
	hook:    &nodeHook,

	selectArgs:  byPattern("--grep"),
	hookSelects: true,
	usual:       []string{"npx", "mocha"},

	presets: func() []Preset {
		return nodeRules("mocha", allowedWords{
			flags: []string{
				"-b", "--bail", "--exit", "--recursive", "--parallel", "--check-leaks", "--forbid-only", "-g=.+",
				"--grep=.+", "-f=.+", "--fgrep=.+", `-t=\d+m?s?`, `--timeout=\d+m?s?`, "--retries=" + number,
				"--jobs=" + number, "-R=spec|dot|min|list|tap", "--reporter=spec|dot|min|list|tap",
			},
			args: []string{localPath},
		})
	},
}
