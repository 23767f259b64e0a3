package gate

import "fornax-acquire-exec/internal/toolchain"

// PlannedReports stands for the reports directory until a run has one.
const PlannedReports = "REPORT"

// RunnerCommand is the command as package toolchain needs to know it, in a run whose reports go to reports.
func (t Terms) RunnerCommand(reports string) toolchain.Command {
	return toolchain.Command{
		Argv:       t.Command.Argv,
		Env:        t.Command.Env,
		Reports:    reports,
		OwnReports: t.Reports != "",
		Offline:    !t.Command.Network,
		Only:       t.Request.Only,
	}
}

// Executed is the command with all that we add to it after gate 2 has judged its words: fixed flags
// and variables that make a runner report each test, and the selection of Request.Only.
func (t Terms) Executed(reports string) (toolchain.Instrumented, error) {
	return toolchain.Instrument(t.RunnerCommand(reports))
}
