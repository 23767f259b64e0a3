package toolchain

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/testname"
)

var goRunner = runner{
	name:                   Go,
	flagsAt:                goTest,
	flags:                  []string{"-json", "-count=1"},
	hook:                   &hook{setEnv: setGoEnv, files: goSettings},
	hookOnlyBehindWrappers: true,
	hookFlags:              ginkgoExec,
	innerHook:              &ginkgoHook,
	dumpSignal:             syscall.SIGQUIT,
	toolchain:              &goToolchain,
	influentialEnv: []string{
		"GOFLAGS", "GOEXPERIMENT", "GODEBUG", "GOOS", "GOARCH", "GOAMD64", "GOARM", "GOARM64", "GOWORK", "GO111MODULE",
		"GOFIPS140", "GORACE", "GOMAXPROCS", "CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS",
	},

	selectArgs:  selectGo,
	selectAt:    beforeGoArgs,
	hookSelects: true,
	seedArgs:    withSeed("-shuffle="),
	usual:       []string{"go", "test", "./..."},

	presets: goPresets,
	guard: &Guard{
		Programs: []string{"go"},
		Verbs:    []string{"test"},
		Long: []string{
			"C", "exec", "toolexec", "vettool", "overlay", "modfile", "pkgdir", "compiler", "ldflags", "gcflags",
			"asmflags", "gccgoflags", "pgo",
		},
		Patterns: []string{"run", "skip", "bench", "fuzz", "list"},
	},
	changes: map[string][]string{"go": {
		"clean *", "fix *", "fmt *", "generate *", "get *", "install *", "run *", "mod edit *", "mod init *",
		"mod tidy", "mod vendor *", "work init *", "work sync *", "work use *", "list -mod=mod *", "vet -mod=mod *",
		"vet -fix *", "test -mod=mod *", "env -w *", "env -u *",
	}},
}

// GoSettings is the file that `go env -w` writes. It can move Go's caches.
var GoSettings = Install{Variable: "GOENV", Path: "$XDG_CONFIG_HOME/go/env", Settings: itself}

// GoBuildCache also holds test results, which the sandbox expires.
var GoBuildCache = Cache{
	Name: "go-build", Variable: "GOCACHE", Path: "$XDG_CACHE_HOME/go-build",
	Rebuildable: true, Marks: goMarks, Sealed: []string{"*-a", "*-d"},
}

var goMarks = []string{"go.mod", "go.work"}

var goToolchain = Toolchain{
	Installs: []Install{
		{Variable: "GOROOT", Prefixes: itself},
		{Variable: "GOPATH", Path: "go", Writable: true},
		GoSettings,
	},
	Caches: []Cache{
		GoBuildCache,
		{
			Name: "go-mod", Variable: "GOMODCACHE", Path: "$GOPATH/pkg/mod", Marks: goMarks,
			Sealed: []string{"?*@v*", "*.zip", "*.ziphash", "*.mod", "*.info", "cache/vcs/*"},
		},
		{Name: "go-sumdb", Path: "$GOPATH/pkg/sumdb", Rebuildable: true},
	},
	Variables: []string{
		"GOTOOLCHAIN", "GOPROXY", "GOSUMDB", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE", "CGO_ENABLED",
	},
}

func goPresets() []Preset {
	return presetWithSteps("go", prepareGo, goTestWords().runnerRule("go-test", "go", "test"))
}

func goTestWords() allowedWords {
	const (
		directory  = `\.(/\.?[^./][^/]*)*(/|/\.\.\.)?`
		importPath = `\w[\w.~-]*(/\w[\w.~-]*)*(/\.\.\.)?`
	)
	return allowedWords{
		flags: []string{
			"-v", "-race", "-short", "-failfast", "-cover", "-json", "-trimpath", "-fullpath", "-benchmem",
			"-run=.+", "-skip=.+", "-bench=.+", `-benchtime=[\w.]+`, `-count=[1-9]\d*`, "-p=" + number,
			"-parallel=" + number, `-cpu=[\d,]+`, `-timeout=[\w.]+`, `-shuffle=\w+`, `-tags=[\w,.]+`, `-vet=[\w,]+`,
			"-mod=readonly|vendor", `-covermode=\w+`, `-coverpkg=\./\.\.\.`, "-coverprofile=" + localPath,
		},
		args: []string{directory, importPath},
	}
}

func goTest(argv []string) int {
	verb := pastGoChdir(argv, 1)
	if program(argv) == "go" && verb < len(argv) && argv[verb] == "test" {
		return pastGoChdir(argv, verb+1)
	}
	return 0
}

// pastGoChdir skips -C, which go wants before every other flag.
func pastGoChdir(argv []string, at int) int {
	switch {
	case at+1 < len(argv) && argv[at] == "-C":
		return at + 2
	case at < len(argv) && strings.HasPrefix(argv[at], "-C="):
		return at + 1
	}
	return at
}

// beforeGoArgs is the last place for a flag of go's own, where it overrides the user's.
func beforeGoArgs(argv []string) int {
	end := slices.IndexFunc(argv, func(word string) bool { return word == "-args" || word == "--args" || word == "--" })
	if end < 0 {
		return len(argv)
	}
	return end
}

// goTestName finds the test in "import/path.TestName/subtest". go has replaced the spaces in it.
var goTestName = lazy.Regexp(`\.((?:Test|Example|Fuzz)[\pL\pN_]*(?:/[^\s]*)?)$`)

// GoTestOf is a test's name without its package. It is empty for what is no test of Go's.
func GoTestOf(name string) string {
	if match := goTestName().FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

func selectGo(tests []record.Case) []string {
	hasSubtest := map[record.Masked]bool{}
	for _, c := range tests {
		for parent := path.Dir(string(c.Name)); GoTestOf(parent) != ""; parent = path.Dir(parent) {
			hasSubtest[record.Masked(parent)] = true
		}
	}
	var alternatives []string
	for _, c := range tests {
		if hasSubtest[c.Name] { // it failed through that
			continue
		}
		name := string(c.Name)
		if c.Selector != "" { // a spec of Ginkgo's, with the test that runs its suite
			name = "." + string(c.Selector)
		}
		if GoTestOf(name) == "" {
			return nil
		}
		levels := strings.Split(testname.Pattern(GoTestOf(name)), "/")
		alternatives = append(alternatives, "^"+strings.Join(levels, "$/^")+"$")
	}
	return []string{"-run=" + strings.Join(distinct(alternatives), "|")}
}

// goFlags are for a go that a wrapper starts. With their prefix, no other verb than test takes them.
func goFlags(env *environment) string {
	flags := "-test.v=true -test.count=1"
	for _, word := range env.selected[Go] {
		flags += " -test." + strings.TrimPrefix(word, "-")
	}
	if env.seed != "" {
		flags += " -test.shuffle=" + string(env.seed)
	}
	for _, word := range ginkgoExec(env) {
		flags += ` "` + word + `"`
	}
	return flags
}

// setGoEnv gives go its flags in a file of settings. Many a Makefile has a variable GOFLAGS of its own, which one
// in the environment would change.
func setGoEnv(env *environment) {
	if env.given["GOFLAGS"] != "" {
		env.extend("GOFLAGS", " ", goFlags(env))
		return
	}
	env.added["GOENV"] = env.path("go.env")
}

// goSettings is what the user has set with `go env -w`, but for what may be a secret, and then our flags.
func goSettings(env *environment) map[string]string {
	configHome := cmp.Or(env.given["XDG_CONFIG_HOME"], filepath.Join(env.given["HOME"], ".config"))
	file := cmp.Or(env.given["GOENV"], filepath.Join(configHome, "go", "env"))
	var saved []byte
	if filepath.IsAbs(file) {
		saved, _ = input.File(os.OpenFile, file, maxFileSize) // most users have none
	}
	var settings strings.Builder
	flags := goFlags(env)
	for setting := range strings.Lines(string(saved)) {
		setting = strings.TrimSpace(setting)
		usersFlags, isFlags := strings.CutPrefix(setting, "GOFLAGS=")
		switch {
		case secretWord().MatchString(setting):
		case isFlags:
			flags = usersFlags + " " + flags
		default:
			settings.WriteString(setting + "\n")
		}
	}
	return map[string]string{"go.env": settings.String() + "GOFLAGS=" + flags + "\n"}
}

var secretWord = lazy.Regexp(`(?i)token|pass|secret|key|auth|@`)

func prepareGo(string) Preparation {
	module := []string{".../go.mod", ".../go.sum", ".../go.work"}
	return Preparation{Steps: []Step{
		{
			Argv:     []string{"go", "mod", "download"},
			When:     module,
			Unless:   []string{".../vendor/modules.txt"},
			Fetch:    true,
			Keep:     true,
			Optional: true,
		},
		{
			Argv: ShellScript("go-compile"),
			// The packages, and the flags that change how they are compiled. None of them names a program.
			CommandWords: []string{
				`-(race|trimpath|cover)`, `-(tags|mod|covermode)=[\w,.]+`,
				`\.(/[\w./-]*)?`, `\w[\w-]*\.[\w.-]+/[\w./-]+`,
			},
			Script: "go.sh",
			When:   module,
			Keep:   true,
			Warm:   true,
		},
	}}
}
