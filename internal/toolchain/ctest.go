package toolchain

import (
	"runtime"
	"strconv"

	"fornax-acquire-exec/internal/record"
)

var ctestRunner = runner{
	name:           CTest,
	flagsAt:        afterProgram("ctest"),
	hook:           &hook{setEnv: func(env *environment) { env.setDefault("CTEST_OUTPUT_ON_FAILURE", "1") }},
	influentialEnv: []string{"CMAKE_BUILD_TYPE", "CMAKE_TOOLCHAIN_FILE", "CMAKE_PREFIX_PATH", "GTEST_FILTER"},

	selectArgs: func(tests []record.Case) []string { return []string{"-R", "^" + anyOf(tests) + "$"} },
	selectAt:   beforeDashes,

	presets: func() []Preset {
		words := allowedWords{flags: []string{
			"-V", "-j1", "-j2", "-j4", "-j8", "-j16", "--verbose", "--output-on-failure", "--stop-on-failure",
			"--schedule-random", "--test-dir=" + localDir, "-R=.+", "-E=.+", "-L=.+", "-LE=.+", `-C=\w+`,
			"-j=" + number, "--parallel=" + number, "--timeout=" + number, `--repeat=[a-z-]+:\d+`, "--no-tests=error",
		}}
		project := []string{"CMakeLists.txt"}
		return []Preset{{
			Name:    "cmake",
			Rules:   []PresetRule{words.runnerRule("ctest", "ctest")},
			Prepare: prepareCMake,
			BeforeMake: []Step{
				{Argv: []string{"cmake", "-G", "Unix Makefiles", "."}, When: project, Unless: Makefiles},
				{Argv: []string{"cmake", "--build", "."}, When: project, Unless: Makefiles},
			},
		}}
	},
}

func prepareCMake(string) Preparation {
	return Preparation{Steps: []Step{{
		Argv:         ShellScript("cmake"),
		CommandWords: []string{".+"},
		Env:          map[string]string{"CMAKE_BUILD_PARALLEL_LEVEL": strconv.Itoa(runtime.NumCPU())},
		Script:       "cmake.sh",
		When:         []string{"CMakeLists.txt", "CTestTestfile.cmake"},
	}}}
}
