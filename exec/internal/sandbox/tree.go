package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const gitObjects = ".git/objects"

// origin is the directory that holds the files to be tested.
func (s Spec) origin() string { return cmp.Or(s.Dirs.Source, s.Place.Checkout) }

// writesInPlace reports whether the rule lets the command write to the real checkout.
func (s Spec) writesInPlace() bool { return s.WriteTree && !s.CopyTree && s.Dirs.Source == "" }

// carried lists the paths that Source takes from the working tree, without those that lie in another.
// In neither tree may anything but directories be on the way to one.
func (s Spec) carried(h host) ([]string, error) {
	if s.Dirs.Source == "" {
		return nil, nil
	}
	var paths []string
	for _, path := range slices.Sorted(slices.Values(s.Dirs.Carried)) {
		path = filepath.Clean(path)
		if slices.ContainsFunc(paths, func(outer string) bool { return fspath.Within(path, outer) }) {
			continue
		}
		if !filepath.IsLocal(path) || path == "." || !h.node(filepath.Join(s.Place.Checkout, path)).Found {
			return nil, fmt.Errorf("%q cannot be carried: the working tree has no such path", path)
		}
		for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
			inSource := h.node(filepath.Join(s.Dirs.Source, dir))
			if !h.node(filepath.Join(s.Place.Checkout, dir)).Mode.IsDir() || inSource.Found && !inSource.Mode.IsDir() {
				return nil, fmt.Errorf("%q cannot be carried: %q is not a directory in both trees", path, dir)
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// A treeCopy makes the private copies of a site's checkout.
type treeCopy struct {
	spec    Spec
	carried []string
	hidden  []string
	// seenAt is where the command will see the copy.
	seenAt string
}

// at gives this run its copy, at path. A site's steps share one, and each run gets a fresh one of
// what they left. Where path is not mounted somewhere else, every run must be given the same one.
func (t treeCopy) at(path string) error {
	if err := t.make(path); err != nil {
		return record.Because(record.SandboxUnavailable, "the checkout cannot be copied: %v", err).
			Try("if space is short, set TMPDIR to a directory that has room for a copy")
	}
	return nil
}

func (t treeCopy) make(path string) error {
	dirs := t.spec.Dirs
	prepared := dirs.site(stepsLayer, "copy")
	// lent exists while the steps' tree is at path instead.
	lent := dirs.site(stepsLayer, "lent")
	if t.spec.Stage != Testing {
		if exists(path) {
			return nil
		}
		if err := t.fromOrigin(path); err != nil || path == prepared {
			return err
		}
		return os.MkdirAll(lent, 0o700)
	}
	if os.Remove(lent) == nil {
		if err := removePath(prepared); err != nil { // a refused tier may have begun one
			return err
		}
		if err := os.Rename(dirs.site(copiesDir+"0", filepath.Base(path)), prepared); err != nil {
			return err
		}
	}
	if err := removePath(path); err != nil {
		return err
	}
	fill := t.fromOrigin
	if exists(prepared) {
		fill = func(path string) error { return copyWhole(path, prepared) }
	}
	if err := fill(path); err != nil {
		return err
	}
	return dirs.saveBaseline(path)
}

func everything(string) treatment { return copied }

// openTop makes the directory that takes a copy of like.
func openTop(path, like string) (*os.File, error) {
	info, err := os.Stat(like)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	if err := os.Chmod(path, info.Mode().Perm()|0o700); err != nil {
		return nil, err
	}
	return os.Open(path)
}

func copyWhole(path, from string) error {
	top, err := openTop(path, from)
	if err != nil {
		return err
	}
	defer top.Close()
	return copier{treat: everything, keepsDirModes: true}.copyInto(top, from)
}

func (t treeCopy) fromOrigin(path string) error {
	top, err := openTop(path, t.spec.origin())
	if err != nil {
		return err
	}
	defer top.Close()
	if err := t.carry(top, t.carried); err != nil {
		return err
	}
	// First, since .git may be copied read-only.
	if err := t.borrowObjects(path); err != nil {
		return err
	}
	c := t.workingTreeCopier()
	if t.spec.Dirs.Source != "" {
		c.treat = func(path string) treatment {
			if slices.Contains(t.carried, path) {
				return skipped
			}
			return copied
		}
	}
	if err := c.copyInto(top, t.spec.origin()); err != nil {
		return err
	}
	return t.mendGitFile(path)
}

// carry copies paths of the working tree to the same places under top.
func (t treeCopy) carry(top *os.File, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	tree, err := os.Open(t.spec.Place.Checkout)
	if err != nil {
		return err
	}
	defer tree.Close()
	for _, path := range paths {
		if err := t.carryOne(tree, top, path, path); err != nil {
			return err
		}
	}
	return nil
}

// carryOne goes down both trees by what is left of path.
func (t treeCopy) carryOne(from, to *os.File, path, left string) error {
	name, rest, deeper := strings.Cut(left, "/")
	if !deeper {
		return t.workingTreeCopier().copyEntry(from, to, path)
	}
	source, err := openDir(from, name)
	if err != nil {
		return err
	}
	defer source.Close()
	made, err := makeDir(to, name)
	if err != nil {
		return err
	}
	defer made.Close()
	return t.carryOne(source, made, path, rest)
}

func (t treeCopy) workingTreeCopier() copier {
	checkout := t.spec.Place.Checkout
	left := map[string]bool{gitObjects: t.borrowsObjects()}
	for _, secret := range t.hidden {
		if fspath.Within(secret, checkout) {
			left[strings.TrimPrefix(secret, checkout+"/")] = true
		}
	}
	return copier{
		keepsDirModes: true,
		retarget:      func(target string) string { return moved(target, checkout, t.seenAt) },
		treat: func(path string) treatment {
			if left[path] {
				return skipped
			}
			return copied
		},
	}
}

// borrowsObjects reports whether the copy's git can read the working tree's objects where they are.
func (t treeCopy) borrowsObjects() bool {
	checkout := t.spec.Place.Checkout
	wanted := t.spec.Dirs.Source == "" || slices.Contains(t.carried, gitObjects)
	inReach := t.seenAt != checkout && !strings.Contains(checkout, "\n")
	isPlain := fspath.LookAt(checkout+"/.git").Mode.IsDir() && fspath.LookAt(checkout+"/"+gitObjects).Mode.IsDir()
	return wanted && inReach && isPlain
}

// borrowObjects tells the copy's git where the objects are, if they are left behind.
func (t treeCopy) borrowObjects(path string) error {
	if !t.borrowsObjects() {
		return nil
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, dir := range []string{"/info", "/pack"} {
		if err := root.MkdirAll(gitObjects+dir, 0o755); err != nil {
			return err
		}
	}
	return root.WriteFile(gitObjects+"/info/alternates", []byte(t.spec.Place.Checkout+"/"+gitObjects+"\n"), 0o644)
}

// mendGitFile lets git in the copy find a repository that lies outside the checkout.
func (t treeCopy) mendGitFile(path string) error {
	checkout := t.spec.Place.Checkout
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	text, _ := input.File(root.OpenFile, ".git", maxSettings) // a file only in a submodule or a linked worktree
	relative, ok := strings.CutPrefix(string(text), "gitdir: ../")
	if !ok || t.seenAt == checkout {
		return nil
	}
	err = root.WriteFile(".git", []byte("gitdir: "+filepath.Dir(checkout)+"/"+relative), 0o644)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

// moved is path once the directory from is at to.
func moved(path, from, to string) string {
	if !fspath.Within(path, from) {
		return path
	}
	return to + strings.TrimPrefix(path, from)
}
