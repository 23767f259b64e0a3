// Package workcopy makes the private copy of a checkout, or of a commit with what it takes from the working tree.
package workcopy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/copytree"
	"fornax-acquire-exec/exec/internal/sandbox/dirfd"
	"fornax-acquire-exec/exec/internal/sandbox/rmtree"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const (
	gitObjects = ".git/objects"
	maxGitFile = 1 << 20
)

// Carried lists the paths that Source takes from the working tree, without those that lie in another.
// In neither tree may anything but directories be on the way to one.
func Carried(s sandbox.Spec) ([]string, error) {
	if s.Dirs.Source == "" {
		return nil, nil
	}
	var paths []string
	for _, path := range slices.Sorted(slices.Values(s.Dirs.Carried)) {
		path = filepath.Clean(path)
		if slices.ContainsFunc(paths, func(outer string) bool { return fspath.Within(path, outer) }) {
			continue
		}
		if !filepath.IsLocal(path) || path == "." || !fspath.LookAt(filepath.Join(s.Place.Checkout, path)).Found {
			return nil, fmt.Errorf("%q cannot be carried: the working tree has no such path", path)
		}
		for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
			inSource := fspath.LookAt(filepath.Join(s.Dirs.Source, dir))
			inWorkingTree := fspath.LookAt(filepath.Join(s.Place.Checkout, dir))
			if !inWorkingTree.Mode.IsDir() || inSource.Found && !inSource.Mode.IsDir() {
				return nil, fmt.Errorf("%q cannot be carried: %q is not a directory in both trees", path, dir)
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// A Copy makes the private copies of a site's checkout.
type Copy struct {
	View sandbox.View
	// Carried is what the function of that name gives.
	Carried []string
	// SeenAt is where the command will see the copy.
	SeenAt string
}

// At gives this run its copy, at path. A site's steps share one, and each run gets a fresh one of
// what they left. Where path is not mounted somewhere else, every run must be given the same one.
func (c Copy) At(path string) error {
	if err := c.make(path); err != nil {
		return record.Because(record.SandboxUnavailable, "the checkout cannot be copied: %v", err).
			Try("if space is short, set TMPDIR to a directory that has room for a copy")
	}
	return nil
}

func (c Copy) make(path string) error {
	dirs := c.View.Dirs
	prepared := dirs.InSite(scratch.StepsLayer, "copy")
	// lent exists while the steps' tree is at path instead.
	lent := dirs.InSite(scratch.StepsLayer, "lent")
	if c.View.Stage != sandbox.Testing {
		if fspath.LookAt(path).Found {
			return nil
		}
		if err := c.fromOrigin(path); err != nil || path == prepared {
			return err
		}
		return os.MkdirAll(lent, 0o700)
	}
	if os.Remove(lent) == nil {
		if err := rmtree.Remove(prepared); err != nil { // a refused tier may have begun one
			return err
		}
		stepDirs := dirs
		stepDirs.Lane = 0
		if err := os.Rename(stepDirs.CopyPath(path), prepared); err != nil {
			return err
		}
	}
	if err := rmtree.Remove(path); err != nil {
		return err
	}
	fill := c.fromOrigin
	if fspath.LookAt(prepared).Found {
		fill = func(path string) error { return copytree.Clone(path, prepared) }
	}
	if err := fill(path); err != nil {
		return err
	}
	return dirs.SaveBaseline(path)
}

func (c Copy) fromOrigin(path string) error {
	top, err := copytree.MakeTop(path, c.View.Origin())
	if err != nil {
		return err
	}
	defer top.Close()
	if err := c.Carry(top, c.Carried); err != nil {
		return err
	}
	// First, since .git may be copied read-only.
	if err := c.borrowObjects(path); err != nil {
		return err
	}
	if err := c.copyEmbedded(top); err != nil {
		return err
	}
	copier := c.workingTreeCopier()
	if c.View.Dirs.Source != "" {
		copier.Substitute = nil
		copier.Action = func(path string) copytree.Action {
			if slices.Contains(c.Carried, path) {
				return copytree.Skip
			}
			return copytree.Copy
		}
	}
	if err := copier.CopyInto(top, c.View.Origin()); err != nil {
		return err
	}
	return c.mendGitFile(path)
}

// Carry copies paths of the working tree to the same places under top.
func (c Copy) Carry(top *os.File, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	tree, err := os.Open(c.View.Place.Checkout)
	if err != nil {
		return err
	}
	defer tree.Close()
	for _, path := range paths {
		if err := c.carryOne(tree, top, path, path); err != nil {
			return err
		}
	}
	return nil
}

// carryOne goes down both trees by what is left of path.
func (c Copy) carryOne(from, to *os.File, path, left string) error {
	name, rest, deeper := strings.Cut(left, "/")
	if !deeper {
		return c.workingTreeCopier().CopyEntry(from, to, path)
	}
	source, err := dirfd.OpenDir(from, name)
	if err != nil {
		return err
	}
	defer source.Close()
	made, err := dirfd.MakeDir(to, name)
	if err != nil {
		return err
	}
	defer made.Close()
	return c.carryOne(source, made, path, rest)
}

func (c Copy) workingTreeCopier() copytree.Copier {
	checkout := c.View.Place.Checkout
	left := map[string]bool{gitObjects: c.borrowsObjects()}
	for _, secret := range c.View.Masked {
		if fspath.Within(secret, checkout) {
			left[strings.TrimPrefix(secret, checkout+"/")] = true
		}
	}
	return copytree.Copier{
		KeepsDirModes: true,
		Substitute:    standInsUnder(c.View.Dirs, checkout),
		Retarget:      func(target string) string { return sandbox.Rebase(target, checkout, c.SeenAt) },
		Action: func(path string) copytree.Action {
			if left[path] {
				return copytree.Skip
			}
			return copytree.Copy
		},
	}
}

// borrowsObjects reports whether the copy's git can read the working tree's objects where they are.
func (c Copy) borrowsObjects() bool {
	checkout := c.View.Place.Checkout
	wanted := c.View.Dirs.Source == "" || slices.Contains(c.Carried, gitObjects)
	inReach := c.SeenAt != checkout && !strings.Contains(checkout, "\n")
	isPlain := fspath.LookAt(checkout+"/.git").Mode.IsDir() && fspath.LookAt(checkout+"/"+gitObjects).Mode.IsDir()
	return wanted && inReach && isPlain
}

// borrowObjects tells the copy's git where the objects are, if they are left behind.
func (c Copy) borrowObjects(path string) error {
	if !c.borrowsObjects() {
		return nil
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	return writeAlternates(root, gitObjects, c.View.Place.Checkout+"/"+gitObjects)
}

// mendGitFile lets git in the copy find a repository outside the checkout that is readable, and not embedded.
func (c Copy) mendGitFile(path string) error {
	checkout := c.View.Place.Checkout
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	text, _ := input.File(root.OpenFile, ".git", maxGitFile) // it is usually a directory
	relative, ok := strings.CutPrefix(string(text), "gitdir: ../")
	if !ok || c.SeenAt == checkout {
		return nil
	}
	target := filepath.Dir(checkout) + "/" + relative
	err = root.WriteFile(".git", []byte("gitdir: "+target), 0o644)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}
