package toolchain

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"

	"fornax-acquire-exec/internal/record"
)

const (
	// ReportName is the JUnit file that a runner is asked to write in the reports directory.
	ReportName = "junit.xml"
	// JournalName is the file in the reports directory to which the hooks append results.
	JournalName = "journal"
	// reportGrace is for a process that is still writing a report when the command exits.
	reportGrace = 3 * time.Second
)

// A Command is what the gates allowed, in the words that they judged.
type Command struct {
	Argv []string
	Env  map[string]string
	// Reports is a directory that the command can write and that we read afterwards.
	Reports string
	// OwnReports is set when the user named the report files, with --junit.
	OwnReports bool
	// Offline is set when the command is meant to have no network.
	Offline bool
	// Only, if not empty, narrows the run to these tests.
	Only []record.Case
	// Scripts is what ReadScripts found in the tree that is to be run.
	Scripts Scripts
}

// Instrumented is a Command as it is really started.
type Instrumented struct {
	Argv []string
	// Env is set on top of the command's environment.
	Env map[string]string
	// DumpSignal, if not zero, makes the runner say where it is stuck. It is sent first at a timeout.
	DumpSignal syscall.Signal
	// Linger is how long a process that outlives the command may go on writing its report.
	Linger time.Duration
	// GradleHome is set if a wrapper may start Gradle, whose hook then needs HookGradleHome.
	GradleHome bool
}

// Instrument adds what makes a runner report each test and ignore its cache of results. It depends on
// nothing but its argument. Its only error is that the command cannot be narrowed to c.Only.
func Instrument(c Command) (Instrumented, error) {
	in := Recognise(c.Argv)
	chosen, err := in.choose(c.Only)
	if err != nil {
		return Instrumented{}, err
	}
	env := newEnvironment(c, chosen)
	for _, h := range in.hooks() {
		h.point(env)
	}
	executed := Instrumented{Argv: slices.Clone(c.Argv), Env: env.added}
	if in.wrapper != nil {
		executed.GradleHome = c.Scripts.Gradle
		env.yieldTo(c.Scripts.Defaults)
	}
	if r := cmp.Or(in.direct, in.wrapper); r != nil {
		executed.DumpSignal = r.dumpSignal
		executed.Linger = r.linger
	}
	if c.OwnReports {
		executed.Linger = reportGrace
	}
	if in.direct == nil {
		return executed, nil
	}
	onlyAt := in.flagsAt
	if in.direct.onlyAt != nil {
		onlyAt = in.start + in.direct.onlyAt(c.Argv[in.start:])
	}
	flags := in.direct.flags
	if in.direct.reportFlag != "" && !c.OwnReports {
		flags = []string{in.direct.reportFlag + c.Reports + "/" + ReportName}
	}
	if in.direct.hookFlags != nil {
		flags = slices.Concat(flags, in.direct.hookFlags(env))
	}
	words := chosen.byFlags
	if len(words) > 0 && words[0] == "--" && slices.Contains(c.Argv[in.start:onlyAt], "--") {
		words = words[1:]
	}
	executed.Argv = slices.Concat(c.Argv[:in.flagsAt], flags, c.Argv[in.flagsAt:onlyAt], words, c.Argv[onlyAt:])
	return executed, nil
}

// An environment gathers the variables that hooks add.
type environment struct {
	given, added map[string]string
	// holdsWords marks the added variables that are lists with spaces between.
	holdsWords map[string]bool
	reports    string
	offline    bool
	chosen     map[record.Runner][]string
}

func newEnvironment(c Command, chosen choice) *environment {
	return &environment{
		given:      c.Env,
		added:      map[string]string{},
		holdsWords: map[string]bool{},
		reports:    c.Reports,
		offline:    c.Offline,
		chosen:     chosen.byHook,
	}
}

// path is where the command finds one of the hooks' files.
func (e *environment) path(name string) string { return e.reports + "/" + name }

// extend adds a value to a variable that holds a list.
func (e *environment) extend(name, separator, value string) {
	if before := cmp.Or(e.added[name], e.given[name]); before != "" {
		value = before + separator + value
	}
	e.added[name] = value
	e.holdsWords[name] = separator == " "
}

// yieldTo drops each of our variables that a script sets only if it is unset, as with `PYTHONPATH ?= src`.
// The tests need that value more than we need the hook.
func (e *environment) yieldTo(defaults []string) {
	for _, name := range defaults {
		if _, isGiven := e.given[name]; !isGiven {
			delete(e.added, name)
		}
	}
}

// offer sets a variable unless the operator has.
func (e *environment) offer(name, value string) {
	if e.given[name] == "" {
		e.added[name] = value
	}
}

// Dropped names the variables of environ that select tests or change the build, and that are not among
// those passed on to the command.
func Dropped(environ []string, passed map[string]string) []string {
	dropped := map[string]bool{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		_, isPassed := passed[name]
		steers := func(r *runner) bool { return slices.Contains(r.steering, name) }
		if value != "" && !isPassed && slices.ContainsFunc(runners, steers) {
			dropped[name] = true
		}
	}
	return slices.Sorted(maps.Keys(dropped))
}
