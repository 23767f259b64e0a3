package toolchain

import (
	"fornax-acquire-exec/internal/record"
)

// CTest is the name of the runner in records.
const CTest record.Runner = "ctest"

var ctestRunner = runner{
	name:     CTest,
	at:       afterProgram("ctest"),
	hook:     &hook{point: func(env *environment) { env.offer("CTEST_OUTPUT_ON_FAILURE", "1") }},
	steering: []string{"CMAKE_BUILD_TYPE", "CMAKE_TOOLCHAIN_FILE", "CMAKE_PREFIX_PATH", "GTEST_FILTER"},

	only:   func(tests []record.Case) []string { return []string{"-R", "^" + anyOf(tests) + "$"} },
	onlyAt: beforeDashes,

	presets: func() []Preset {
		words := admitted{flags: []string{
			"-V", "-j1", "-j2", "-j4", "-j8", "-j16", "--verbose", "--output-on-failure", "--stop-on-failure",
			"--schedule-random", "--test-dir=" + localDir, "-R=.+", "-E=.+", "-L=.+", "-LE=.+", `-C=\w+`,
			"-j=" + number, "--parallel=" + number, "--timeout=" + number, `--repeat=[a-z-]+:\d+`, "--no-tests=error",
		}}
		return onePreset("cmake", words.runnerRule("ctest", "ctest"))
	},
}
