package results

import (
	"os"
	"path/filepath"
	"strings"

	"fornax-acquire-exec/internal/input"
)

const maxPeek = 1 << 20

// A Checkout is the tree as a run left it.
type Checkout struct {
	// Root is nil if the tree cannot be read.
	Root *os.Root
	// Dir is the command's working directory, relative to Root.
	Dir string
	// Seen is the path at which the command saw the tree, and Known the path that the user knows.
	Seen, Known string
}

// has reports whether any of the paths exists, from the working directory or from the top.
func (c Checkout) has(paths ...string) bool {
	if c.Root == nil {
		return false
	}
	for _, path := range paths {
		for _, dir := range []string{c.Dir, "."} {
			if _, err := c.Root.Lstat(filepath.Join(dir, path)); err == nil {
				return true
			}
		}
	}
	return false
}

// text joins those of the working directory's small files that exist.
func (c Checkout) text(names ...string) string {
	if c.Root == nil {
		return ""
	}
	var all []byte
	for _, name := range names {
		text, _ := input.File(c.Root.OpenFile, filepath.Join(c.Dir, name), maxPeek) // what cannot be read says nothing
		all = append(all, text...)
		all = append(all, '\n')
	}
	return string(all)
}

// userPaths rewrites the paths in text as the user knows them.
func (c Checkout) userPaths(text string) string {
	if c.Seen == "" || c.Seen == c.Known {
		return text
	}
	return strings.ReplaceAll(text, c.Seen+"/", c.Known+"/")
}

// relative rewrites the paths in text to start at the top of the tree.
func (c Checkout) relative(text string) string {
	if c.Known == "" {
		return text
	}
	return strings.ReplaceAll(c.userPaths(text), c.Known+"/", "")
}
