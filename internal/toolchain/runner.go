// Package toolchain describes the test runners and the tools around them: how to recognise a command, what to add
// so that it reports each test or runs only some, what it needs from the host, and what gate 2 admits of it.
// It parses no output, which is the work of package results.
//
// Each runner, and each wrapper that starts runners, has one file with one value of the type runner.
package toolchain

import (
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"fornax-acquire-exec/internal/record"
)

// The names of the runners in records.
const (
	Automake record.Runner = "automake"
	Ava      record.Runner = "ava"
	Bats     record.Runner = "bats"
	Cargo    record.Runner = "cargo"
	CTest    record.Runner = "ctest"
	Ginkgo   record.Runner = "ginkgo"
	Go       record.Runner = "go"
	Gradle   record.Runner = "gradle"
	Jasmine  record.Runner = "jasmine"
	Jest     record.Runner = "jest"
	Maven    record.Runner = "maven"
	Meson    record.Runner = "meson"
	Minitest record.Runner = "minitest"
	Mocha    record.Runner = "mocha"
	Nextest  record.Runner = "nextest"
	Node     record.Runner = "node"
	PHPUnit  record.Runner = "phpunit"
	Pytest   record.Runner = "pytest"
	RSpec    record.Runner = "rspec"
	TAP      record.Runner = "tap"
	Unittest record.Runner = "unittest"
	Uvu      record.Runner = "uvu"
	Vitest   record.Runner = "vitest"
)

// A runner is all that we know of one test runner or wrapper. Any field may be empty.
type runner struct {
	name record.Runner

	// How to know it, and what to add.

	// flagsAt returns where in argv our flags go, or 0 if argv starts another program.
	flagsAt func(argv []string) int
	flags   []string
	// reportFlag takes the path of a JUnit file, which is read if the hook did not report.
	reportFlag string
	// hook reaches the runner through the environment, and so also behind a wrapper.
	hook *hook
	// hookFlags load the hook, where a variable alone cannot.
	hookFlags func(*environment) []string
	// hookOnlyBehindWrappers is set if flags do the hook's work when the runner is started directly.
	hookOnlyBehindWrappers bool
	// staleGuard keeps older code from answering. The command gets it whether or not it gets the hook.
	staleGuard *hook
	// innerHook is that of a runner which works inside this one.
	innerHook *hook
	// wrappers lists the programs that may start any runner.
	wrappers   []string
	dumpSignal syscall.Signal
	linger     time.Duration
	// influentialEnv lists the variables that select tests or change the build.
	influentialEnv []string
	// toolchain is what it needs from the host.
	toolchain *Toolchain

	// How to select tests.

	// selectArgs returns the words that narrow the runner to these tests, or nil if one of them cannot be named.
	selectArgs func([]record.Case) []string
	// selectAt returns where those words go, if that is not where our flags go.
	selectAt func(argv []string) int
	// hookSelects is set if the hook can be given those words.
	hookSelects bool
	// seedArgs returns the words by which a person gets a seed's order. Its hook does the same.
	seedArgs func(record.Seed) []string
	// usual is how a person starts it without a wrapper.
	usual []string

	// What gate 2 knows of it.

	presets func() []Preset
	guard   *Guard
	// changes lists, by program, commands that change something or print a credential.
	changes map[string][]string
}

var runners = []*runner{
	&goRunner, &cargoRunner, &pytestRunner, &unittestRunner, &pythonWrappers,
	&npmWrappers, &jestRunner, &vitestRunner, &mochaRunner, &nodeRunner, &avaRunner, &jasmineRunner, &uvuRunner,
	&mavenRunner, &gradleRunner, &ctestRunner, &rspecRunner, &phpunitRunner,
	&mesonRunner, &automakeRunner, &nextestRunner, &minitestRunner, &ginkgoRunner, &gotestsumWrapper,
	&batsRunner, &tapRunner, &makeWrapper, &shellWrappers,
	&taskRunners,
}

// named returns the runner of that name, or nil.
func named(name record.Runner) *runner {
	for _, r := range runners {
		if name != "" && r.name == name {
			return r
		}
	}
	return nil
}

// program is the base name of a command's first word.
func program(argv []string) string { return filepath.Base(argv[0]) }

// afterProgram is the function `flagsAt` of a runner that takes our flags first.
func afterProgram(programs ...string) func([]string) int {
	return func(argv []string) int {
		if slices.Contains(programs, program(argv)) {
			return 1
		}
		return 0
	}
}

// beforeDashes is the end of a command's flags.
func beforeDashes(argv []string) int {
	if dashes := slices.Index(argv, "--"); dashes > 0 {
		return dashes
	}
	return len(argv)
}
