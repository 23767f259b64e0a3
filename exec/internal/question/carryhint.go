package question

import (
	"io/fs"
	"path/filepath"
	"strings"

	"fornax-acquire-exec/exec/internal/prepare"
	"fornax-acquire-exec/internal/git/committree"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// suggestCarry names the flags that give a commit the node_modules which it lacked and the working tree has.
func (w *Workspace) suggestCarry(result record.Result) record.Result {
	if result.Reason != record.DependenciesMissing || w.dirs.Source == "" {
		return result
	}
	place := w.terms.Place
	var flags []string
	for _, path := range committree.CarriedBeside(place.Checkout, w.dirs.Carried, w.absentNodeModules()) {
		typed, _ := filepath.Rel(place.Relative(), path) // both start at the checkout's top
		flags = append(flags, "--carry", typed)
	}
	if len(flags) == 0 {
		return result
	}
	hint := "to give the commit the working tree's JavaScript dependencies, add `" + termtext.Command(flags) + "`"
	if result.Hint != "" {
		hint += "\notherwise, " + strings.TrimSpace(result.Hint)
	}
	return result.Try("%s", hint)
}

// absentNodeModules lists where node would look from the working directory, and the commit has nothing.
func (w *Workspace) absentNodeModules() []string {
	var absent []string
	for dir := filepath.Clean(w.terms.Place.Relative()); ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, "node_modules")
		if _, err := fs.Lstat(prepare.Dir(w.dirs.Source), path); err != nil {
			absent = append(absent, path)
		}
		if dir == filepath.Dir(dir) {
			return absent
		}
	}
}
