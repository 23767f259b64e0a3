package artifacts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// Locate returns the real path of the directory for artifacts. It refuses one that the checkout would lead elsewhere.
func Locate(dir, checkout string) (string, error) {
	route := fspath.Follow(dir, checkout, fspath.LookAt)
	refuse := func(why string) (string, error) {
		return "", record.Because(record.BadReportPath, "--artifact-dir %s %s", termtext.Word(dir), why)
	}
	switch {
	case slices.ContainsFunc(route.Links, func(link string) bool { return fspath.Within(link, checkout) }):
		return refuse("leads through a symlink of the checkout")
	case isInRepository(route.Real):
		return refuse("is in a .git")
	case route.Found && !fspath.LookAt(route.Real).Mode.IsDir():
		return refuse("is not a directory")
	}
	return route.Real, nil
}

// Deliver moves what was taken to dir, which it makes if need be. If any of the paths is in use there, they all go
// into a new directory in it. It returns what came out, and what did not.
func (c *Collector) Deliver(dir, checkout string) ([]document.Artifact, []document.LeftArtifact) {
	if len(c.taken) == 0 {
		return nil, c.left
	}
	root, err := openDir(dir, checkout)
	if err != nil {
		c.leave(dir, err)
		return nil, c.left
	}
	defer root.Close()
	under, err := c.findRoom(root)
	if err != nil {
		c.leave(dir, err)
		return nil, c.left
	}
	var delivered []document.Artifact
	for i, artifact := range c.taken {
		artifact.Path = filepath.Join(under, artifact.Path)
		if err := deliver(c.staged(i), root, artifact.Path); err != nil {
			c.leave(artifact.Path, err)
			continue
		}
		delivered = append(delivered, artifact)
	}
	return delivered, c.left
}

func openDir(dir, checkout string) (*os.Root, error) {
	dir, err := Locate(dir, checkout)
	if err != nil {
		return nil, err
	}
	if !fspath.Within(dir, checkout) {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
		return os.OpenRoot(dir)
	}
	// Whoever can write to the checkout may put a link there meanwhile. It cannot lead out.
	top, err := os.OpenRoot(checkout)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	inside := fspath.Place{Dir: dir, Checkout: checkout}.Relative()
	if err := top.MkdirAll(inside, 0o755); err != nil {
		return nil, err
	}
	return top.OpenRoot(inside)
}

// findRoom returns a directory in which none of the paths is in use.
func (c *Collector) findRoom(root *os.Root) (string, error) {
	isInUse := func(artifact document.Artifact) bool {
		_, err := root.Lstat(artifact.Path)
		return !errors.Is(err, fs.ErrNotExist) || hasLink(root, artifact.Path)
	}
	if !slices.ContainsFunc(c.taken, isInUse) {
		return ".", nil
	}
	for n := 2; ; n++ {
		name := fmt.Sprintf("attempt-%d", n)
		if err := root.Mkdir(name, 0o755); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
	}
}

func deliver(staged string, root *os.Root, path string) error {
	file, err := os.Open(staged)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	_, err = create(root.OpenFile, path, file)
	return err
}
