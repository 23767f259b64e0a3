package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/record"
)

// xino gives an overlay's files one device, as tests expect of a checkout. It must be off where
// a lower layer may yet grow, which the keep steps' does.
const (
	oneDevice   = "xino=on"
	growingBase = "xino=off"
)

// mountView makes the mount for each path of the view.
func (r *newRoot) mountView() error {
	if err := r.mountCheckout(); err != nil {
		return err
	}
	if err := r.makeStencil(); err != nil {
		return fmt.Errorf("leaving out what toolchains do not need: %w", err)
	}
	for _, c := range r.view.caches {
		if err := r.mountCache(c); err != nil {
			return err
		}
	}
	for _, path := range r.view.sorted() {
		if _, done := r.mounts[path]; done || r.view.paths[path] == omitted {
			continue
		}
		mount := r.showReadOnly
		if r.view.paths[path] == private {
			mount = r.emptyDir
		}
		if err := r.add(path, r.view.paths[path] == private, mount); err != nil {
			return err
		}
	}
	return nil
}

func (r *newRoot) bindWritable(path string) (int, error) { return bind(path, plainMount) }

// mountStack mounts a stack, as a plain directory if there is nothing below.
func (r *newRoot) mountStack(s stack, option string) (int, error) {
	if len(s.lowers) > 0 {
		r.overlays++
		return overlay(s, r.spec.Dirs.run("work"+strconv.Itoa(r.overlays)), option)
	}
	if err := os.MkdirAll(s.upper, 0o755); err != nil {
		return -1, err
	}
	return bind(s.upper, plainMount)
}

func (r *newRoot) emptyDir(path string) (int, error) {
	if path == r.view.home {
		return r.emptyHome()
	}
	if path == r.spec.Dirs.Scratch { // it holds only the way to the reports
		return create("tmpfs", plainMount, "size=4k", "nr_inodes=1k", "mode=755")
	}
	dir := r.spec.Dirs.run(string(record.Sum([]byte(path))[:16]))
	if err := os.Mkdir(dir, 0o700); err != nil {
		return -1, err
	}
	if err := os.Chmod(dir, fs.ModeSticky|0o777); err != nil {
		return -1, err
	}
	return bind(dir, plainMount)
}

func (r *newRoot) emptyHome() (int, error) {
	if r.homeIsInSheet {
		if fd, err := r.cut(r.view.home, r.view.home+sheetHome, plainMount); err == nil {
			return fd, nil
		}
	}
	return r.mountStack(r.spec.Dirs.homeStack(r.spec.Stage, "home"), growingBase)
}

func (r *newRoot) mountCache(c placedCache) error {
	s := r.spec.Dirs.cacheStack(r.spec.Stage, c.Name)
	isUntouched := len(s.lowers) == 0 && r.spec.Stage == Testing
	if !c.onHost && len(s.lowers) == 0 && r.spec.Stage != Keeping {
		return nil // it is made in a private directory, like any other file
	}
	return r.add(c.real, true, func(path string) (int, error) {
		if !c.onHost {
			return r.mountStack(s, growingBase)
		}
		if isUntouched && r.ownedUpToHome(path) {
			if fd, err := r.cut(r.view.home, path, plainMount); err == nil {
				return fd, nil
			}
		}
		fd, err := r.mountStack(stack{upper: s.upper, lowers: append(slices.Clone(s.lowers), path)}, growingBase)
		switch {
		case !cannotBeOverlaid(err):
			return fd, err
		case c.Rebuildable || !isUntouched:
			return r.mountStack(s, growingBase)
		}
		return bind(path, readOnlyMount)
	})
}

// cannotBeOverlaid is how the kernel answers for a directory that has a mount or the scratch space
// inside it, or whose file system it does not support.
func cannotBeOverlaid(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ELOOP)
}

func (r *newRoot) mountCheckout() error {
	checkout := r.spec.Place.Checkout
	if r.spec.writesInPlace() {
		return r.add(checkout, true, r.bindWritable)
	}
	carried, err := r.spec.carried(r.host)
	if err != nil {
		return err
	}
	copying := treeCopy{spec: r.spec, carried: carried, hidden: r.view.hidden, seenAt: checkout}
	if !r.spec.CopyTree && !r.spec.WriteTree {
		err := r.overlayCheckout(copying)
		if err == nil {
			return nil
		}
		if refused := r.tryOverlay(); errors.Is(refused, ErrRefused) {
			return refused
		}
		if !cannotBeOverlaid(err) {
			return err
		}
	}
	path := r.spec.Dirs.treeStack(r.spec.Stage, "copy").upper
	if err := copying.at(path); err != nil {
		return err
	}
	return r.add(checkout, true, func(string) (int, error) { return bind(path, plainMount) })
}

// tryOverlay mounts an overlay that has nothing of the checkout in it, to hear what the host says.
func (r *newRoot) tryOverlay() error {
	dirs := r.spec.Dirs
	for _, name := range []string{"trial-lower", "trial-upper"} {
		if err := os.Mkdir(dirs.run(name), 0o700); err != nil {
			return err
		}
	}
	fd, err := r.mountStack(stack{upper: dirs.run("trial-upper"), lowers: []string{dirs.run("trial-lower")}}, oneDevice)
	if err != nil {
		return hostsAnswer(fmt.Errorf("mounting an overlay under %s: %w", filepath.Dir(dirs.Scratch), err))
	}
	return unix.Close(fd)
}

// overlayCheckout makes all of the checkout's mounts, or none. A carried directory gets an overlay of its own.
func (r *newRoot) overlayCheckout(copying treeCopy) error {
	dirs := r.spec.Dirs
	checkout := r.spec.Place.Checkout
	tree := dirs.treeStack(r.spec.Stage, treeUpper)
	stacks := map[string]stack{}
	var files []string
	for _, path := range copying.carried {
		original := filepath.Join(checkout, path)
		if !r.host.node(original).Mode.IsDir() {
			files = append(files, path)
			continue
		}
		s := dirs.treeStack(r.spec.Stage, filepath.Join(carriedUpper, path))
		stacks[original] = stack{upper: s.upper, lowers: append(s.lowers, original)}
	}
	if len(files) > 0 {
		layer, err := openTop(dirs.run("carried-files"), dirs.Source)
		if err != nil {
			return err
		}
		defer layer.Close()
		if err := copying.carry(layer, files); err != nil {
			return err
		}
		tree.lowers = append(tree.lowers, layer.Name())
	}
	stacks[checkout] = stack{upper: tree.upper, lowers: append(tree.lowers, r.spec.origin())}

	made := map[string]int{}
	for path, s := range stacks {
		fd, err := r.mountStack(s, oneDevice)
		if err != nil {
			return fmt.Errorf("mounting %s: %w", path, err)
		}
		made[path] = fd
	}
	for path, fd := range made {
		r.mounts[path] = fd
	}
	r.writable = append(r.writable, checkout)
	return nil
}
