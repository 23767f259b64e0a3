package namespaces

import (
	"path/filepath"
	"strconv"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
)

// A stack is the directories that make up one writable path.
type stack struct {
	// upper takes the writes.
	upper string
	// lowers are only read, and the first wins.
	lowers []string
}

// homeStack is the stack of a directory that each layer holds under the same name. Layers that hold
// nothing are left out.
func (r *newRoot) homeStack(name string) stack {
	d := r.view.Dirs
	keep := d.InSite(scratch.KeepLayer, name)
	steps := d.InSite(scratch.StepsLayer, name)
	switch r.view.Stage {
	case sandbox.Keeping:
		return stack{upper: keep}
	case sandbox.Preparing:
		return stack{upper: steps, lowers: scratch.NonEmpty(keep)}
	default:
		lane := d.InSite(scratch.LaneLayer+strconv.Itoa(d.Lane), name)
		return stack{upper: lane, lowers: scratch.NonEmpty(steps, keep)}
	}
}

// cacheStack is the stack of a cache, above the user's own.
func (r *newRoot) cacheStack(name string) stack {
	s := r.homeStack(filepath.Join("caches", name))
	s.lowers = append(s.lowers, r.view.Dirs.KeptCache(name)...)
	return s
}

// treeStack is the stack of a part of the checkout, above the original. Every step builds on the one
// before, since the checkout could steer them anyway. A run's writes are its own.
func (r *newRoot) treeStack(name string) stack {
	d := r.view.Dirs
	steps := d.InSite(scratch.StepsLayer, name)
	if r.view.Stage != sandbox.Testing {
		return stack{upper: steps}
	}
	return stack{upper: d.InRun(name), lowers: scratch.NonEmpty(steps)}
}
