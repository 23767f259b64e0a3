package toolchain

import (
	"slices"
	"syscall"
)

// GotestsumEvents is the file in the reports directory to which gotestsum copies Go's events.
const GotestsumEvents = "gotestsum.json"

// gotestsumWrapper starts go test, which gets its flags as behind any wrapper.
var gotestsumWrapper = runner{
	wrappers: []string{"gotestsum"},
	hook: &hook{setEnv: func(env *environment) {
		env.setDefault("GOTESTSUM_JSONFILE", env.path(GotestsumEvents))
	}},
	dumpSignal: syscall.SIGQUIT,

	presets: func() []Preset {
		words := goTestWords()
		words.flags = slices.Concat(words.flags, []string{
			"--", `-f=[\w-]+`, `--format=[\w-]+`, "--format-hide-empty-pkg", `--hide-summary=[\w,]+`, "--no-color",
			"--rerun-fails", "--max-fails=" + number, `--packages=\./\.\.\.`, "--junitfile=" + localPath,
		})
		return presetWithSteps("gotestsum", prepareGo, words.runnerRule("gotestsum", "gotestsum"))
	},
}
