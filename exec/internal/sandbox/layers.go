package sandbox

import (
	"os"
	"path/filepath"
	"strconv"
)

// The directories of a site that take writes to HOME and the caches. Each sees the ones before it,
// and never those after: nothing that the checkout's code wrote can steer a keep step.
const (
	keepLayer  = "keep"
	stepsLayer = "steps"
	laneLayer  = "lane"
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
func (d Dirs) homeStack(stage Stage, name string) stack {
	keep := d.site(keepLayer, name)
	steps := d.site(stepsLayer, name)
	switch stage {
	case Keeping:
		return stack{upper: keep}
	case Preparing:
		return stack{upper: steps, lowers: inUse(keep)}
	default:
		return stack{upper: d.site(laneLayer+strconv.Itoa(d.Lane), name), lowers: inUse(steps, keep)}
	}
}

// cacheStack is the stack of a cache, above the user's own.
func (d Dirs) cacheStack(stage Stage, name string) stack {
	s := d.homeStack(stage, filepath.Join("caches", name))
	s.lowers = append(s.lowers, d.kept(name)...)
	return s
}

// kept lists the directory in which a cache was kept, if there is one.
func (d Dirs) kept(name string) []string {
	if d.Kept == "" {
		return nil
	}
	return inUse(filepath.Join(d.Kept, name))
}

// treeStack is the stack of a part of the checkout, above the original. Every step builds on the one
// before, since the checkout could steer them anyway. A run's writes are its own.
func (d Dirs) treeStack(stage Stage, name string) stack {
	steps := d.site(stepsLayer, name)
	if stage != Testing {
		return stack{upper: steps}
	}
	return stack{upper: d.run(name), lowers: inUse(steps)}
}

// inUse drops the directories that are missing or empty.
func inUse(dirs ...string) []string {
	var used []string
	for _, path := range dirs {
		dir, err := os.Open(path)
		if err != nil {
			continue
		}
		if names, _ := dir.Readdirnames(1); len(names) > 0 {
			used = append(used, path)
		}
		dir.Close()
	}
	return used
}
