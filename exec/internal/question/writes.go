package question

import (
	"cmp"
	"os"

	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

// openWrites opens the directories that tell what a run wrote. One that cannot be opened is left nil, so that more
// is searched, and more counts as changed. The caller must call Close.
func (w *Workspace) openWrites(run record.Run, dirs scratch.Dirs) results.Writes {
	var writes results.Writes
	if !run.Sandbox.Protections.Checkout {
		return writes
	}
	writes.Original, _ = os.OpenRoot(cmp.Or(dirs.Source, w.terms.Place.Checkout))
	writes.Layer, _ = os.OpenRoot(dirs.InRun(scratch.TreeUpper))
	return writes
}
