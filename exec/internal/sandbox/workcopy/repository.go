package workcopy

import (
	"os"
	"path/filepath"
	"slices"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/copytree"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/internal/record"
)

// MirrorRepository makes a whole repository of the stand-ins for a linked worktree's main one, if it has any, and
// notes that in dirs. Without mounts its config can only be denied, and git does not work without one.
func MirrorRepository(dirs *scratch.Dirs, repo gitdir.Repo) error {
	top, err := os.Open(dirs.StandInFor(repo.Common))
	if os.IsNotExist(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer top.Close()
	if err := dirs.MakeStandInDir(repo.Dir); err != nil {
		return err
	}
	// Git refuses a HEAD that is a link. All that is large lies in directories that have no stand-in.
	copier := copytree.Copier{Action: func(path string) copytree.Action {
		original := filepath.Join(repo.Common, path)
		if filepath.Base(path) == "HEAD" || fspath.LookAt(dirs.StandInFor(original)).Found {
			return copytree.Copy
		}
		return copytree.Link
	}}
	dirs.Mirrored = repo
	return copier.CopyInto(top, repo.Common)
}

// UsesMirror reports whether the copy's git is led to that mirror.
func UsesMirror(view sandbox.View) bool {
	common := view.Dirs.Mirrored.Common
	return view.Tier == record.Landlock && view.Dirs.Source == "" && common != "" && view.Shows(common)
}

// standInFor is a Copier's Substitute for the working tree.
func (c Copy) standInFor() func(path string) string {
	withheld := c.View.Dirs.Withheld()
	if len(withheld) == 0 {
		return nil
	}
	slices.Sort(withheld)
	return func(path string) string {
		original := filepath.Join(c.View.Place.Checkout, path)
		if _, found := slices.BinarySearch(withheld, original); !found {
			return ""
		}
		return c.View.Dirs.StandInFor(original)
	}
}
