package toolchain

// Its hook is hooks/jasmine.js.
var jasmineRunner = runner{
	name:    Jasmine,
	flagsAt: afterProgram("jasmine"),
	hook:    &nodeHook,

	selectArgs:  byPattern("--filter"),
	hookSelects: true,
	seedArgs:    withSeed("--seed=", "--random=true"),
	usual:       []string{"npx", "jasmine"},

	presets: func() []Preset {
		return nodeRules("jasmine", allowedWords{
			flags: []string{
				"--fail-fast", "--color", "--no-color", "--verbose", "--filter=.+", "--random=true|false",
				"--seed=" + number, `--parallel=\d+|auto`,
			},
			// jasmine sets a variable for a word such as NODE_OPTIONS=x.
			args: []string{`(\./)?\w[\w.*-]*(/[\w*][\w.*-]*)*/?`},
		})
	},
}
