package toolchain

// Its hook is hooks/uvu.js. It has no way to select a test by its name.
var uvuRunner = runner{
	name:    Uvu,
	flagsAt: afterProgram("uvu"),
	hook:    &nodeHook,

	presets: func() []Preset {
		return nodeRules("uvu", allowedWords{
			flags: []string{"-b", "--bail", "-i=.+", "--ignore=.+"},
			args:  []string{localDir},
		})
	},
}
