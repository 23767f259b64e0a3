// Package runner knows the test runners. It says what to add to a command so that its runner reports each
// test, and turns those reports into per-test results and a verdict. All that it reads is the checkout's word
// about itself, and it reads it in bounded memory.
//
// Each runner, and each wrapper that starts runners, has one file with one value of the type runner.
package runner

import (
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"

	"fornax-acquire-exec/internal/record"
)

// A runner is all that we know of one test runner or wrapper. Any field may be empty.
type runner struct {
	name record.Runner

	// How to know it, and what to add.

	// at returns where in argv our flags go, or 0 if argv starts another program.
	at    func(argv []string) int
	flags []string
	// reportFlag takes the path of a JUnit file, which is read if the hook did not report.
	reportFlag string
	// hook reaches the runner through the environment, and so also behind a wrapper.
	hook *hook
	// hookFlags load the hook, where a variable alone cannot.
	hookFlags func(*environment) []string
	// hookOnlyBehindWrappers is set if flags do the hook's work when the runner is started directly.
	hookOnlyBehindWrappers bool
	// wraps lists the programs that may start any runner.
	wraps      []string
	dumpSignal syscall.Signal
	linger     time.Duration
	// steering lists the variables that select tests or change the build.
	steering []string
	// toolchain is what it needs from the host.
	toolchain *Toolchain

	// How to read its results.

	// alwaysReports is set if silence means that no test ran, whatever flags the runner was given.
	alwaysReports bool
	newParser     func(*Run) parser
	// openers are the starts of the lines at which its parser takes over a wrapper's output.
	openers []string
	// collect reads what the run left in files.
	collect func(*Run, Ending)
	// exitCodes are those that are not the code's failure when no test ran.
	exitCodes map[int]record.Reason
	signs     []sign
	// missing returns the third-party module that text says could not be loaded, or "".
	missing func(text string, tree Checkout) string

	// How to select tests.

	// only returns the words that narrow the runner to these tests, or nil if one of them cannot be named.
	only func([]record.Case) []string
	// onlyAt returns where those words go, if that is not where our flags go.
	onlyAt func(argv []string) int
	// hookNarrows is set if the hook can be given those words.
	hookNarrows bool

	// What gate 2 knows of it.

	presets func() []Preset
	guard   *Guard
	// changes lists, by program, commands that change something or print a credential.
	changes map[string][]string
}

var runners = []*runner{
	&goRunner, &cargoRunner, &pytestRunner, &unittestRunner, &pythonWrappers,
	&npmWrappers, &jestRunner, &vitestRunner, &mochaRunner, &nodeRunner,
	&mavenRunner, &gradleRunner, &ctestRunner, &rspecRunner, &phpunitRunner,
	&batsRunner, &tapRunner, &makeWrapper, &shellWrappers,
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

// afterProgram is the function `at` of a runner that takes our flags first.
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

// pattern compiles a regular expression when it is first used. Compiling them all would slow every start.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
