package results

import (
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
)

// noteOtherCode notes that the tests ran something older than the tree's source. Then neither a pass nor a failure
// is this code's. The first cause stands.
func (r *Run) noteOtherCode(why, hint string) {
	if r.otherCode == nil {
		r.otherCode = &record.Result{Reason: record.Incomplete, Message: why, Hint: hint}
	}
}

// noteInstalledCopy notes that an installed file was loaded in the place of a source that differs, or is gone.
func (r *Run) noteInstalledCopy(installed, source string) {
	r.noteOtherCode(
		"the tests loaded the installed "+installed+", which is not the checkout's "+source,
		"uninstall that copy, or put the checkout before it: `pip install -e .`, `python -m pytest`, `ruby -Ilib`",
	)
}

// taskRunnerFormat is for a task runner that reuses a task although its variable told it not to.
var taskRunnerFormat = format{collect: collectReplays}

var replayedTask = lazy.Regexp(`(?m)^.*(` +
	`cache hit[^,\n]*, (replaying|suppressing) (logs|output)|^ *Cached: +[1-9]\d* cached, \d+ total` + // Turborepo
	`|Nx read the output from the cache instead of running` + // Nx and Lerna
	`|Ran \d+ scripts? and skipped [1-9]|\] (Already fresh|Restored from cache)$` + // Wireit
	`).*$`)

func collectReplays(r *Run, end Ending) {
	if line := replayedTask().FindString(uncoloured(string(end.Run.Output))); line != "" {
		r.markIncompleteWithHint(
			"a task runner reused an earlier result instead of running the task: "+lineAt(line, 0),
			"remove what it remembers, such as .wireit, or run the commit itself with --at HEAD",
		)
	}
}
