package toolchain

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
)

var nextestRunner = runner{
	name:       Nextest,
	flagsAt:    nextestRun,
	staleGuard: &cargoRebuild,
	// At this level every test has a line, whatever the checkout's profile says.
	hook:           &hook{setEnv: func(env *environment) { env.setDefault("NEXTEST_STATUS_LEVEL", "skip") }},
	influentialEnv: []string{"NEXTEST_PROFILE", "NEXTEST_RETRIES", "NEXTEST_TEST_THREADS"},

	selectArgs: selectNextest,
	selectAt:   beforeDashes,

	presets: nextestPresets,
}

func nextestPresets() []Preset {
	const features = `[\w,/\x20-]+`
	words := allowedWords{
		flags: []string{
			"-r", "--release", "--workspace", "--all", "--all-features", "--no-default-features", "--all-targets",
			"--lib", "--bins", "--tests", "--examples", "--locked", "--frozen", "--offline", "--fail-fast",
			"--no-fail-fast", "--no-capture", "-p=" + plainName, "--package=" + plainName, "--exclude=" + plainName,
			"--test=" + plainName, "--bin=" + plainName, "-P=" + plainName, "--profile=" + plainName,
			"--cargo-profile=" + plainName, "--features=" + features, "-F=" + features, "-j=" + number,
			"--test-threads=" + number, "--retries=" + number, "-E=.+", "--filterset=.+", `--run-ignored=[\w-]+`,
			`--partition=\w+:\d+/\d+`, `--no-tests=\w+`, `--color=\w+`,
		},
		args: []string{`[\pL\w][\pL\w.:#-]*`},
	}
	return presetWithSteps("nextest", prepareCargo, words.runnerRule("cargo-nextest", "cargo", "nextest", "run"))
}

func nextestRun(argv []string) int {
	if program(argv) != "cargo" && program(argv) != "cargo-nextest" {
		return 0
	}
	verb := slices.Index(argv, "nextest")
	isOperand := func(word string) bool { return !strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "+") }
	if verb < 1 || slices.ContainsFunc(argv[1:verb], isOperand) {
		return 0
	}
	if !slices.Contains(argv[verb:], "run") && !slices.Contains(argv[verb:], "r") {
		return 0
	}
	return beforeDashes(argv)
}

var rustPath = lazy.Regexp(`^[\pL\pN_:#/.-]+$`)

// selectNextest writes a filterset.
func selectNextest(tests []record.Case) []string {
	names := selectors(tests)
	for i, name := range names {
		if !rustPath().MatchString(name) {
			return nil
		}
		names[i] = "test(=" + name + ")"
	}
	return []string{"-E", strings.Join(names, " | ")}
}
