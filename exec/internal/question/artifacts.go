package question

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"fornax-acquire-exec/exec/internal/artifacts"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/results"
)

// KeepArtifacts has the workspace's next series of runs hand back its files, under dir.
func (w *Workspace) KeepArtifacts(dir string) { w.artifactsUnder = dir }

// nextArtifacts returns what KeepArtifacts was given, once.
func (w *Workspace) nextArtifacts() string {
	dir := w.artifactsUnder
	w.artifactsUnder = ""
	return dir
}

// WantsArtifacts reports whether any were asked for.
func (s *Session) WantsArtifacts() bool { return len(s.terms.Artifacts) > 0 }

// ForgetArtifacts drops those of all runs so far.
func (s *Session) ForgetArtifacts() { s.artifacts.Forget() }

// watchArtifacts comes before a run. The function that it returns takes them from the tree as that run left it.
func (r *repeats) watchArtifacts(
	ctx context.Context, dirs scratch.Dirs, folder *artifacts.Folder,
) (take func(*results.Run, *os.Root)) {
	w := r.workspace
	if r.artifactsUnder == "" || !w.WantsArtifacts() {
		return func(*results.Run, *os.Root) {}
	}
	trees := []string{cmp.Or(w.dirs.Source, w.terms.Place.Checkout)}
	if len(w.dirs.Carried) > 0 {
		trees = append(trees, w.terms.Place.Checkout)
	}
	before := w.artifacts.Look(ctx, trees...)
	return func(run *results.Run, tree *os.Root) {
		after := []*os.Root{tree}
		// A carried directory may have had an overlay of its own, which went with the run.
		if layer, err := os.OpenRoot(dirs.InRun(scratch.CarriedUpper)); err == nil {
			defer layer.Close()
			after = append(after, layer)
		}
		w.artifacts.Take(context.WithoutCancel(ctx), run, before, folder, after...)
	}
}

// folderOf names the directory for the artifacts of a run, by its place in the record, from 1.
func (r *repeats) folderOf(place int) string {
	if r.wanted == 1 {
		return r.artifactsUnder
	}
	return filepath.Join(r.artifactsUnder, fmt.Sprintf("run-%d", place))
}
