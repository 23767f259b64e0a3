package committree

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/git/gitrules"
)

const (
	maxGlobs = 100
	maxGlob  = 1024
)

// Globs pick files as the lines of a .gitignore at the top of the checkout would.
type Globs []glob

type glob struct {
	gitrules.Pattern
	typed string
}

// ParseGlobs reads the globs of --with-tests.
func ParseGlobs(typed []string) (Globs, error) {
	if len(typed) > maxGlobs {
		return nil, fmt.Errorf("given more often than the limit of %d", maxGlobs)
	}
	var globs Globs
	for _, text := range typed {
		if len(text) > maxGlob {
			return nil, fmt.Errorf("longer than the limit of %d bytes", maxGlob)
		}
		line := text
		if rest, fromTop := strings.CutPrefix(text, "./"); fromTop {
			line = "/" + rest
		}
		pattern, ok := gitrules.ParsePattern(line)
		if !ok {
			return nil, fmt.Errorf("%q is not a glob", text)
		}
		globs = append(globs, glob{Pattern: pattern, typed: text})
	}
	return globs, nil
}

// Pick reports whether one of the globs covers a path.
func (g Globs) Pick(name string) bool {
	return slices.ContainsFunc(g, func(one glob) bool { return one.Covers(name) })
}

// Typed returns the globs as they were given.
func (g Globs) Typed() []string {
	typed := make([]string, len(g))
	for i, one := range g {
		typed[i] = one.typed
	}
	return typed
}

// A Graft is one side's copies of the files that some globs pick.
type Graft struct {
	globs Globs
	files []file
}

// Len is the number of files.
func (g Graft) Len() int { return len(g.files) }

// Graft takes the files from a commit.
func (l *Listing) Graft(globs Globs) Graft {
	unpicked := func(f file) bool { return !globs.Pick(f.path) }
	return Graft{globs: globs, files: slices.DeleteFunc(slices.Clone(l.files), unpicked)}
}

// With returns the listing with the graft's files in place of its own that the globs pick. Its own
// that the other side lacks go too: beside a renamed copy, they might not build.
func (l *Listing) With(graft Graft) *Listing {
	kept := slices.DeleteFunc(slices.Clone(l.files), func(f file) bool { return graft.globs.Pick(f.path) })
	return l.merge(kept, graft.files)
}

// WithNew returns the listing with only those of the graft's files that it lacks.
func (l *Listing) WithNew(graft Graft) *Listing {
	added := slices.DeleteFunc(slices.Clone(graft.files), func(f file) bool { return l.hasFile(f.path) })
	return l.merge(l.files, added)
}

// merge drops a kept file that stands where an added one needs a directory. Where an added file
// would replace a directory, writing it fails.
func (l *Listing) merge(kept, added []file) *Listing {
	dirs := map[string]bool{}
	for _, dir := range l.dirs {
		dirs[dir] = true
	}
	for _, f := range added {
		for dir := path.Dir(f.path); dir != "."; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	kept = slices.DeleteFunc(slices.Clone(kept), func(f file) bool { return dirs[f.path] })
	merged := *l
	merged.dirs = slices.Sorted(maps.Keys(dirs))
	merged.files = slices.SortedFunc(slices.Values(slices.Concat(kept, added)), byPath)
	return &merged
}
