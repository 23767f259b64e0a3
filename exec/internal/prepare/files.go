package prepare

import (
	"io/fs"
	"os"
	"slices"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
)

// A Dir is an untrusted directory as an fs.FS. No name leads out of it, and it opens only regular files,
// so it never waits on a FIFO.
type Dir string

// Open implements fs.FS.
func (d Dir) Open(name string) (fs.File, error) {
	file, _, err := input.Open(input.Inside(string(d)), name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat implements fs.StatFS.
func (d Dir) Stat(name string) (fs.FileInfo, error) {
	return inRoot(d, func(root *os.Root) (fs.FileInfo, error) { return root.Stat(name) })
}

// Lstat implements fs.ReadLinkFS.
func (d Dir) Lstat(name string) (fs.FileInfo, error) {
	return inRoot(d, func(root *os.Root) (fs.FileInfo, error) { return root.Lstat(name) })
}

// ReadLink implements fs.ReadLinkFS.
func (d Dir) ReadLink(name string) (string, error) {
	return inRoot(d, func(root *os.Root) (string, error) { return root.Readlink(name) })
}

func inRoot[T any](d Dir, use func(*os.Root) (T, error)) (T, error) {
	root, err := os.OpenRoot(string(d))
	if err != nil {
		var none T
		return none, err
	}
	defer root.Close()
	return use(root)
}

// Carrying is a commit's files, with some paths that come from the working tree instead.
type Carrying struct {
	Commit   fs.FS
	Worktree Dir
	Paths    []string
}

func (c Carrying) source(name string) fs.FS {
	if slices.ContainsFunc(c.Paths, func(carried string) bool { return fspath.Within(name, carried) }) {
		return c.Worktree
	}
	return c.Commit
}

// Open implements fs.FS.
func (c Carrying) Open(name string) (fs.File, error) { return c.source(name).Open(name) }

// Stat implements fs.StatFS.
func (c Carrying) Stat(name string) (fs.FileInfo, error) { return fs.Stat(c.source(name), name) }

// Lstat implements fs.ReadLinkFS.
func (c Carrying) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(c.source(name), name) }

// ReadLink implements fs.ReadLinkFS.
func (c Carrying) ReadLink(name string) (string, error) { return fs.ReadLink(c.source(name), name) }
