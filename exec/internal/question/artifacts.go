package question

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// KeepArtifacts has the workspace's next series of runs hand back its files, under dir.
func (w *Workspace) KeepArtifacts(dir string) { w.artifactsUnder = dir }

// ForgetArtifacts drops those of all runs so far.
func (s *Session) ForgetArtifacts() { s.artifacts.Forget() }

// watchArtifacts comes before a run. The function that it returns takes them from the tree as that run left it.
func (r *repeats) watchArtifacts(ctx context.Context, number int) (take func(tree *os.Root)) {
	w := r.workspace
	if r.artifactsUnder == "" || len(w.terms.Artifacts) == 0 {
		return func(*os.Root) {}
	}
	dir := r.artifactsUnder
	if r.wanted > 1 {
		dir = filepath.Join(dir, fmt.Sprintf("run-%d", number))
	}
	trees := []string{cmp.Or(w.dirs.Source, w.terms.Place.Checkout)}
	if len(w.dirs.Carried) > 0 {
		trees = append(trees, w.terms.Place.Checkout)
	}
	before := w.artifacts.Look(ctx, trees...)
	return func(tree *os.Root) { w.artifacts.Take(context.WithoutCancel(ctx), tree, before, dir) }
}
