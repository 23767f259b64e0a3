package grants

import (
	"path/filepath"
	"slices"
	"strings"
)

// A runnerGuard lists what a prefix does not admit for a runner that we know: flags that run
// another program, load other configuration or change directory. A list of bad flags is never
// complete, so this is a second line of defence; strict rules are the first.
type runnerGuard struct {
	programs string
	verbs    string // one of these must follow the program; empty if it needs none
	long     string // refused flags, whatever their dashes
	short    string // refused letters, also inside a cluster such as -xp
	valued   string // letters that end a cluster, because the rest is their value
	patterns string // flags whose value is a pattern and so no path
	sigils   string // first characters that make a plain word load something
	// own, if set, is the only flags allowed before "--".
	own string
}

var runnerGuards = []runnerGuard{
	{
		programs: "go", verbs: "test",
		long:     "C exec toolexec vettool overlay modfile pkgdir compiler ldflags gcflags asmflags gccgoflags pgo",
		patterns: "run skip bench fuzz list",
	},
	{
		programs: "cargo", verbs: "test t nextest",
		long:  "config config-file tool-config-file manifest-path lockfile-path directory",
		short: "CZm", valued: "pjF", sigils: "+",
	},
	{
		programs: "pytest py.test pytest-3 -mpytest",
		long: "config-file override-ini rootdir confcutdir noconftest basetemp pyargs pdbcls pythonwarnings " +
			"tx px rsyncdir cov-config ds dc",
		short: "pcoW", valued: "kmrn", patterns: "k m", sigils: "@",
	},
	{
		programs: "npm", verbs: "test t tst run run-script",
		own: "s silent q quiet color no-color loglevel",
		long: "config require import loader experimental-loader env-file env-file-if-exists experimental-config-file eval " +
			"root rootDir roots dir projects package preset runner testRunner resolver transform globalSetup globalTeardown " +
			"setupFiles setupFilesAfterEnv env testEnvironment test-global-setup node-option",
		short: "cren", valued: "tg", patterns: "t g grep testNamePattern test-name-pattern",
	},
}

func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// applies looks past launchers and global flags: `uv run pytest` and `go -C dir test` both count.
func (g runnerGuard) applies(argv []string) bool {
	at := slices.IndexFunc(argv, func(word string) bool { return listed(g.programs, filepath.Base(word)) })
	return at >= 0 && (g.verbs == "" || slices.ContainsFunc(argv[at+1:], func(word string) bool { return listed(g.verbs, word) }))
}

// runnerMiss checks the words from tail on: those before it are the operator's own.
func runnerMiss(argv []string, tail int, inside func(string) bool) *miss {
	for _, guard := range runnerGuards {
		if !guard.applies(argv) {
			continue
		}
		for i := tail; i < len(argv); i++ {
			if why := guard.objection(argv[:i], argv[i], inside); why != "" {
				return &miss{i, why}
			}
		}
	}
	return nil
}

func (g runnerGuard) objection(before []string, word string, inside func(string) bool) string {
	const (
		widens = "a prefix does not admit a flag that can run another program, load other configuration or change directory"
		leaves = "a prefix does not admit a path that leaves the checkout"
	)
	paths := []string{word}
	name, value := flagName(word)
	if !strings.HasPrefix(word, "-") {
		previous := before[len(before)-1]
		if name, _ := flagName(previous); strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") && listed(g.patterns, name) {
			return ""
		}
		if word != "" && strings.Contains(g.sigils, word[:1]) {
			return widens
		}
	} else if word != "--" {
		if listed(g.long, name) || g.own != "" && !slices.Contains(before, "--") && !listed(g.own, name) {
			return widens
		}
		paths = []string{value}
		if g.short != "" && !strings.HasPrefix(word, "--") {
			for i := 1; i < len(word) && !strings.Contains(g.valued, word[i:i+1]); i++ {
				if strings.Contains(g.short, word[i:i+1]) {
					return widens
				}
			}
		}
		if listed(g.patterns, name) {
			return ""
		}
	}
	// A path may also stand after a separator: --cov-report=xml:/etc/x, -coverpkg=./a,../b.
	paths = append(paths, strings.FieldsFunc(paths[0], func(r rune) bool { return strings.ContainsRune(":,=", r) })...)
	for _, path := range paths {
		if strings.HasPrefix(path, "~") || strings.HasPrefix(path, "$") || !inside(path) {
			return leaves
		}
	}
	return ""
}

// flagName strips the dashes, the value and the "test." that Go allows.
func flagName(word string) (name, value string) {
	name, value, _ = strings.Cut(strings.TrimLeft(word, "-"), "=")
	return strings.TrimPrefix(name, "test."), value
}
