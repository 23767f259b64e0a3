package runner

import (
	"syscall"
	"time"

	"fornax-acquire-exec/internal/record"
)

// ReportName is the JUnit file that a runner is asked to write in the reports directory.
const ReportName = "junit.xml"

// A Command is what the gates allowed, in the words that they judged.
type Command struct {
	Argv []string
	Env  map[string]string
	// Reports is a directory that the command can write and that we read afterwards.
	Reports string
	// OwnReports is set when the user named the report files, with --junit.
	OwnReports bool
	// Only, if not empty, narrows the run to these tests.
	Only []record.Case
}

// A Launch is a Command as it is really started.
type Launch struct {
	Argv []string
	// Env is set on top of the command's environment.
	Env map[string]string
	// DumpSignal, if not zero, makes the runner say where it is stuck. It is sent first at a timeout.
	DumpSignal syscall.Signal
	// Linger is how long a process that outlives the command may go on writing its report.
	Linger time.Duration
}

// Instrument adds what makes a runner report each test and ignore its cache of results. It depends on
// nothing but its argument.
func Instrument(c Command) (Launch, error) {
	if c.OwnReports {
		return Launch{Argv: Executed(c.Argv, "")}, nil
	}
	return Launch{Argv: Executed(c.Argv, c.Reports+"/"+ReportName)}, nil
}
