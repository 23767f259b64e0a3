package committree

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// A Dir is a private directory that holds one listing at a time. Nothing else may write to it.
type Dir struct {
	Path string
	// holds is nil unless the last Write succeeded.
	holds *Listing
}

// Write makes the directory hold a listing. It touches only what differs from the listing before.
//
// Nothing is written through a link: what goes is removed first, then every new directory is made,
// and only then files and links, each under a name that must be free.
func (d *Dir) Write(ctx context.Context, next *Listing) error {
	tooSlow := fmt.Errorf("writing its files took more than the limit of %s", writePatience)
	ctx, cancel := context.WithTimeoutCause(ctx, writePatience, tooSlow)
	defer cancel()
	previous := d.holds
	d.holds = nil
	if err := d.replace(ctx, previous, next); err != nil {
		return next.lister.refusal(next.Commit().Hash, err)
	}
	d.holds = next
	return nil
}

func (d *Dir) replace(ctx context.Context, previous, next *Listing) error {
	if err := next.checkEdits(); err != nil {
		return err
	}
	if previous == nil {
		previous = &Listing{}
		if err := os.RemoveAll(d.Path); err != nil {
			return err
		}
		if err := os.Mkdir(d.Path, 0o755); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(d.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := removeStale(ctx, root, previous, next); err != nil {
		return err
	}
	for _, dir := range without(next.dirs, previous.dirs) {
		if err := root.Mkdir(dir, 0o755); err != nil {
			return err
		}
	}
	if err := next.createAll(ctx, root, changed(next.files, previous.files)); err != nil {
		return err
	}
	for _, m := range next.modules {
		if err := next.writeGitDir(ctx, root, m); err != nil {
			return err
		}
	}
	return nil
}

func remove(_ context.Context, parent int, f file) error {
	return unix.Unlinkat(parent, path.Base(f.path), 0)
}

func removeStale(ctx context.Context, root *os.Root, previous, next *Listing) error {
	for _, m := range previous.modules {
		if err := root.RemoveAll(join(m.top, ".git")); err != nil {
			return err
		}
	}
	removeBatch := func(ctx context.Context, batch []file) error { return forEach(ctx, root, batch, remove) }
	if err := inBatches(ctx, changed(previous.files, next.files), removeBatch); err != nil {
		return err
	}
	for _, dir := range slices.Backward(without(previous.dirs, next.dirs)) {
		if err := root.Remove(dir); err != nil {
			return err
		}
	}
	return nil
}

// without returns the paths that are not among others, in their order.
func without(paths, others []string) []string {
	known := make(map[string]bool, len(others))
	for _, path := range others {
		known[path] = true
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return known[path] })
}

// changed returns the files that others lacks, or has in another version. Both are sorted by path.
func changed(files, others []file) []file {
	var differing []file
	for _, f := range files {
		for len(others) > 0 && others[0].path < f.path {
			others = others[1:]
		}
		if len(others) == 0 || others[0].path != f.path || !others[0].alike(f) {
			differing = append(differing, f)
		}
	}
	return differing
}
