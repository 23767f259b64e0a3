package namespaces

import (
	"os"
	"strconv"

	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// overStandIns is the lowest layers of an overlay of a directory of the working tree.
func (r *newRoot) overStandIns(dir string) []string {
	return append(scratch.NonEmpty(r.view.Dirs.StandInFor(dir)), dir)
}

// mountStandIns covers each withheld file that no overlay or copy of the checkout has replaced.
func (r *newRoot) mountStandIns() error {
	for i, standIn := range r.view.Dirs.StandIns {
		inCheckout := fspath.Within(standIn.Path, r.view.Place.Checkout)
		if inCheckout && !r.view.WritesInPlace() || !r.view.Shows(standIn.Path) {
			continue
		}
		// An earlier run that writes in place could have moved it to where nothing covers it.
		if inCheckout && !standIn.IsInPlace() {
			return record.Because(record.SandboxUnavailable,
				"%s holds a credential, and has been moved or replaced since it was read", termtext.Word(standIn.Path))
		}
		source := r.view.Dirs.StandInFor(standIn.Path)
		var attr uint64 = readOnlyMount
		if inCheckout { // git appends to a reflog, so this run gets one of its own
			text, err := os.ReadFile(source)
			if err != nil {
				return err
			}
			source = r.view.Dirs.InRun("stand-in" + strconv.Itoa(i))
			attr = plainMount
			if err := os.WriteFile(source, text, 0o644); err != nil {
				return err
			}
		}
		if err := r.add(standIn.Path, false, func(string) (int, error) { return bind(source, attr) }); err != nil {
			return err
		}
	}
	return nil
}
