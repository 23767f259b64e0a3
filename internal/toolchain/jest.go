package toolchain

// Its hook is hooks/jest.js.
var jestRunner = runner{
	name:    Jest,
	flagsAt: afterProgram("jest"),
	hook:    &nodeHook,

	selectArgs:  byPattern("--testNamePattern"),
	hookSelects: true,
	seedArgs:    withSeed("--seed=", "--randomize"),
	usual:       []string{"npx", "jest"},

	presets: func() []Preset {
		return nodeRules("jest", allowedWords{
			flags: []string{
				"-i", "--ci", "--bail", "--verbose", "--silent", "--coverage", "--runInBand", "--forceExit",
				"--no-cache", "--passWithNoTests", "--detectOpenHandles", "--watchAll=false", "-t=.+",
				"--testNamePattern=.+", `-w=\d+%?`, `--maxWorkers=\d+%?`, "--testTimeout=" + number, `--shard=\d+/\d+`,
			},
			args: []string{localPath},
		})
	},
}
