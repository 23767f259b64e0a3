package toolchain

import (
	"cmp"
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
	// Seed, if not empty, shuffles the tests of each runner that can be told to.
	Seed record.Seed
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
	inv := Recognise(c.Argv)
	selected, err := inv.selectTests(c.Only)
	if err != nil {
		return Instrumented{}, err
	}
	env := newEnvironment(c, selected)
	for _, h := range inv.hooks() {
		h.setEnv(env)
	}
	setsNodeOptions := func(word string) bool { return strings.HasPrefix(word, "NODE_OPTIONS=") }
	mayLoseNodeHook := c.Scripts.NodeOptions || slices.ContainsFunc(c.Argv, setsNodeOptions)
	if mayLoseNodeHook && slices.Contains(inv.hooks(), &nodeHook) {
		env.useNodeShim()
	}
	executed := Instrumented{Argv: slices.Clone(c.Argv), Env: env.added}
	if inv.wrapper != nil {
		executed.GradleHome = c.Scripts.Gradle
		env.dropDefaulted(c.Scripts.Defaults)
	}
	if r := cmp.Or(inv.direct, inv.wrapper); r != nil {
		executed.DumpSignal = r.dumpSignal
		executed.Linger = r.linger
	}
	if c.OwnReports {
		executed.Linger = reportGrace
	}
	if inv.direct == nil {
		return executed, nil
	}
	selectAt := inv.flagsAt
	if inv.direct.selectAt != nil {
		selectAt = inv.start + inv.direct.selectAt(c.Argv[inv.start:])
	}
	flags := inv.direct.flags
	if inv.direct.reportFlag != "" && !c.OwnReports {
		flags = []string{inv.direct.reportFlag + c.Reports + "/" + ReportName}
	}
	if inv.direct.hookFlags != nil {
		flags = slices.Concat(flags, inv.direct.hookFlags(env))
	}
	words := selected.byFlags
	if len(words) > 0 && words[0] == "--" && slices.Contains(c.Argv[inv.start:selectAt], "--") {
		words = words[1:]
	}
	if c.Seed != "" && inv.direct.hookOnlyBehindWrappers && inv.direct.seedArgs != nil {
		words = slices.Concat(words, inv.direct.seedArgs(c.Seed))
	}
	executed.Argv = slices.Concat(c.Argv[:inv.flagsAt], flags, c.Argv[inv.flagsAt:selectAt], words, c.Argv[selectAt:])
	return executed, nil
}
