package subject

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// noteIgnored lists an ignored path, unless all that it holds is a dependency, a cache or an editor's.
func (c *comparison) noteIgnored(at location, found fs.DirEntry) {
	c.sawIgnored = true
	if len(c.ignored) <= record.MaxIgnored && c.couldTakePart(at, found) {
		c.ignored = append(c.ignored, at.shown())
	}
}

// couldTakePart is true too of a directory that cannot be read to its end.
func (c *comparison) couldTakePart(at location, found fs.DirEntry) bool {
	if context.Cause(c.ctx) != nil {
		return true
	}
	if c.isHarmless(at, found) {
		return false
	}
	if !found.IsDir() || strings.Count(at.path, "/") > maxDepth {
		return true
	}
	inside, err := os.ReadDir(at.onDisk())
	if err != nil {
		return true
	}
	return slices.ContainsFunc(inside, func(entry fs.DirEntry) bool {
		return c.couldTakePart(at.child(entry.Name()), entry)
	})
}

func (c *comparison) isHarmless(at location, found fs.DirEntry) bool {
	return slices.ContainsFunc(c.harmless, func(tool toolFiles) bool { return tool.include(at, found) })
}

// include reports whether an entry is one of these files, or a directory that is theirs as a whole.
func (t toolFiles) include(at location, found fs.DirEntry) bool {
	name := "/" + at.path
	if !found.Type().IsRegular() {
		name += "/" // a link may lead to a directory, so it never passes for a file
	}
	if !strings.Contains(name, t.landmark) {
		return false
	}
	match := t.pattern().FindStringSubmatch(name)
	if match == nil {
		return false
	}
	project := at.repo.top + match[1]
	if t.beside != nil && !anyExists(project, t.beside...) {
		return false
	}
	return t.confirm == nil || t.confirm(project, match[2])
}

func anyExists(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(path.Join(dir, name))
		return err == nil
	})
}
