package toolchain

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
)

// ginkgoRunner is the ginkgo command. Under go test, hooks/ginkgo.sh does the work of its flag.
var ginkgoRunner = runner{
	name:      Ginkgo,
	flagsAt:   ginkgoRun,
	hookFlags: ginkgoVerbosity,

	selectArgs: func(tests []record.Case) []string { return []string{"--focus=" + anyOf(tests)} },

	presets: func() []Preset {
		words := goTestWords()
		words.flags = []string{
			"-r", "-p", "-v", "-vv", "--race", "--cover", "--trace", "--no-color", "--keep-going", "--fail-fast",
			"--fail-on-pending", "--fail-on-empty", "--randomize-all", "--randomize-suites", "--focus=.+", "--skip=.+",
			"--label-filter=.+", `--skip-package=[\w,./-]+`, "--procs=" + number, "--seed=" + number,
			"--flake-attempts=" + number, `--timeout=[\w.]+`, `--tags=[\w,.]+`,
		}
		return presetWithSteps("ginkgo", prepareGo, words.runnerRule("ginkgo", "ginkgo"))
	},
}

// ginkgoOtherVerbs run no specs, or never end.
var ginkgoOtherVerbs = []string{
	"bootstrap", "build", "generate", "help", "labels", "outline", "unfocus", "version", "watch",
}

func ginkgoRun(argv []string) int {
	switch {
	case program(argv) != "ginkgo", len(argv) > 1 && slices.Contains(ginkgoOtherVerbs, argv[1]):
		return 0
	case len(argv) > 1 && argv[1] == "run":
		return 2
	}
	return 1
}

var ginkgoVerbosityFlag = lazy.Regexp(`^--?(ginkgo\.)?(v|vv|succinct|fd)(=|$)`)

// ginkgoVerbosity makes Ginkgo name each spec. It refuses two levels of verbosity, so the user's stands.
func ginkgoVerbosity(env *environment) []string {
	if slices.ContainsFunc(env.argv, ginkgoVerbosityFlag().MatchString) {
		return nil
	}
	return []string{"-v"}
}

const ginkgoHookName = "ginkgo.sh"

// ginkgoHook has no variable of its own. ginkgoExec points go at it.
var ginkgoHook = hook{
	setEnv: func(*environment) {},
	files: func(env *environment) map[string]string {
		if !env.usesGinkgo {
			return nil
		}
		return map[string]string{ginkgoHookName: source(ginkgoHookName)}
	},
}

// ginkgoExec is the flag that makes go start each test binary through our hook, in a module that uses Ginkgo.
// An -exec of the user's stands.
func ginkgoExec(env *environment) []string {
	if !env.usesGinkgo || strings.Contains(env.given["GOFLAGS"], "-exec") {
		return nil
	}
	return []string{"-exec=/bin/sh '" + env.path(ginkgoHookName) + "'"}
}

var ginkgoRequirement = lazy.Regexp(`(?m)\bgithub\.com/onsi/ginkgo/v2 v\S+\s*$`)

// usesGinkgo reports whether the module that dir is in requires Ginkgo directly.
func usesGinkgo(files fs.FS, dir string) bool {
	for dir = path.Clean(dir); ; dir = path.Dir(dir) {
		manifest := readSmallFile(files, path.Join(dir, "go.mod"))
		if manifest != nil || dir == path.Dir(dir) {
			return ginkgoRequirement().Match(manifest)
		}
	}
}
