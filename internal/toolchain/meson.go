package toolchain

import (
	"strings"

	"fornax-acquire-exec/internal/record"
)

var mesonRunner = runner{
	name:           Meson,
	flagsAt:        mesonTest,
	flags:          []string{"--print-errorlogs"},
	influentialEnv: []string{"MESON_TESTTHREADS", "MESON_NUM_PROCESSES", "PKG_CONFIG_PATH"},

	selectArgs: selectMeson,
	selectAt:   beforeDashes,

	presets: mesonPresets,
}

func mesonPresets() []Preset {
	const suite = `[\w:.+-]+`
	words := allowedWords{
		flags: []string{
			"-v", "--verbose", "--print-errorlogs", "--no-stdsplit", "-C=" + localDir, "--suite=" + suite,
			"--no-suite=" + suite, "--num-processes=" + number, "-j=" + number, "--repeat=" + number,
			"--maxfail=" + number, `-t=[\d.]+`, `--timeout-multiplier=[\d.]+`,
		},
		args: []string{`[\pL\w:].*`},
	}
	return presetWithSteps("meson", prepareMeson, words.runnerRule("meson-test", "meson", "test"))
}

func prepareMeson(string) Preparation {
	return Preparation{Steps: []Step{{
		Argv:         ShellScript("meson"),
		CommandWords: []string{".+"},
		Script:       "meson.sh",
		When:         []string{"meson.build"},
	}}}
}

func mesonTest(argv []string) int {
	if program(argv) == "meson" && len(argv) > 1 && argv[1] == "test" {
		return 2
	}
	return 0
}

// selectMeson names each test as ":NAME", which is that test in any project.
func selectMeson(tests []record.Case) []string {
	names := selectors(tests)
	for i, name := range names {
		// Some versions take a name for a glob, and others for itself.
		if name == "" || strings.Contains(name, "[") {
			return nil
		}
		names[i] = ":" + name
	}
	return names
}
