package results

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"fornax-acquire-exec/internal/change/roles"
	"fornax-acquire-exec/internal/git/gitrules"
	"fornax-acquire-exec/internal/input"
)

// maxSnapshot bounds a snapshot that is compared with the one from before the run. A larger one counts as changed.
const maxSnapshot = 32 << 20

// Writes says where to look for what a run wrote in the checkout.
type Writes struct {
	// Layer is a directory that has those files at their paths in the checkout, among others or alone. It is nil if
	// only the whole tree has them.
	Layer *os.Root
	// Original is the checkout as it was before the run, or nil if the run could change that.
	Original *os.Root
}

// Close closes the directories.
func (w Writes) Close() {
	for _, root := range []*os.Root{w.Layer, w.Original} {
		if root != nil {
			root.Close()
		}
	}
}

// notSearched are the directories in which no test of the checkout keeps its snapshots.
var notSearched = []string{".git", "node_modules"}

// A snapshotSearch looks for a snapshot that a run made or changed, whichever library wrote it.
type snapshotSearch struct {
	run            *Run
	written        reportFS
	tree, original *os.Root
}

// findWrittenSnapshot notes the first such snapshot.
func (r *Run) findWrittenSnapshot(end Ending) {
	if end.Tree.Root == nil {
		return
	}
	ctx, cancel := context.WithTimeoutCause(end.Context, reportTimeout, errTooSlow)
	defer cancel()
	search := snapshotSearch{
		run:      r,
		written:  reportFS{Root: cmp.Or(end.Writes.Layer, end.Tree.Root), ctx: ctx},
		tree:     end.Tree.Root,
		original: end.Writes.Original,
	}
	if name := search.in("", nil); name != "" {
		r.noteSnapshotWritten(name)
	}
	if err := context.Cause(ctx); err != nil {
		r.markIncomplete("the search for snapshots that the run wrote did not end: " + err.Error())
	}
}

// in searches a directory, or the top for "". It leaves out those that git ignores, where builds put their copies.
func (s snapshotSearch) in(dir string, ignores *gitrules.Ignores) string {
	entries, _ := fs.ReadDir(s.written, cmp.Or(dir, ".")) // what cannot be read says nothing
	if slices.ContainsFunc(entries, fs.DirEntry.IsDir) {
		ignores = s.withIgnoresOf(dir, ignores)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if entry.Type().IsRegular() && roles.IsSnapshot(name) && s.wasChanged(name) {
			return name
		}
		if !entry.IsDir() || slices.Contains(notSearched, entry.Name()) {
			continue
		}
		if ignores.Match(name, true) && !roles.IsSnapshotDir(name) {
			continue
		}
		if found := s.in(name, ignores); found != "" {
			return found
		}
	}
	return ""
}

// withIgnoresOf adds a directory's .gitignore, if it has one that can be used.
func (s snapshotSearch) withIgnoresOf(dir string, outer *gitrules.Ignores) *gitrules.Ignores {
	text, err := input.File(s.tree.OpenFile, path.Join(dir, ".gitignore"), gitrules.MaxRuleBytes)
	if err != nil {
		return outer
	}
	ignores, err := outer.With(dir, text)
	if err != nil {
		return outer
	}
	return ignores
}

// wasChanged reports whether the run wrote a file, other than with the bytes that it already had.
func (s snapshotSearch) wasChanged(name string) bool {
	info, err := s.written.Stat(name)
	if err != nil || s.run.predates(info) || info.ModTime().After(time.Now()) {
		return false
	}
	if s.original == nil {
		return true
	}
	before, err := input.File(s.original.OpenFile, name, maxSnapshot)
	if err != nil {
		return true
	}
	after, err := input.File(s.written.OpenFile, name, maxSnapshot)
	return err != nil || !bytes.Equal(before, after)
}
