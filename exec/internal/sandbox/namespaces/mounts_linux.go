package namespaces

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/copytree"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/exec/internal/sandbox/workcopy"
	"fornax-acquire-exec/internal/fspath"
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
	if err := r.makeMemoryLayer(); err != nil {
		return fmt.Errorf("leaving out what toolchains do not need: %w", err)
	}
	for _, c := range r.view.Caches {
		if err := r.mountCache(c); err != nil {
			return err
		}
	}
	for _, path := range r.view.Sorted() {
		if _, done := r.mounts[path]; done || r.view.Paths[path] == sandbox.Omitted {
			continue
		}
		mount := r.showReadOnly
		if r.view.Paths[path] == sandbox.Private {
			mount = r.emptyDir
		}
		if err := r.add(path, r.view.Paths[path] == sandbox.Private, mount); err != nil {
			return err
		}
	}
	if err := r.describeOwnNetwork(); err != nil {
		return err
	}
	return r.mountStandIns()
}

func (r *newRoot) bindWritable(path string) (int, error) { return bind(path, plainMount) }

// mountStack mounts a stack, as a plain directory if there is nothing below.
func (r *newRoot) mountStack(s stack, option string) (int, error) {
	if len(s.lowers) > 0 {
		r.overlays++
		return overlay(s, r.view.Dirs.InRun("work"+strconv.Itoa(r.overlays)), option)
	}
	if err := os.MkdirAll(s.upper, 0o755); err != nil {
		return -1, err
	}
	return bind(s.upper, plainMount)
}

func (r *newRoot) emptyDir(path string) (int, error) {
	if path == r.view.Home {
		return r.emptyHome()
	}
	if path == r.view.Dirs.Scratch { // it holds only the way to the reports
		return newMount("tmpfs", plainMount, "size=4k", "nr_inodes=1k", "mode=755")
	}
	dir := r.view.Dirs.InRun(string(record.Sum([]byte(path))[:16]))
	if err := os.Mkdir(dir, 0o700); err != nil {
		return -1, err
	}
	if err := os.Chmod(dir, fs.ModeSticky|0o777); err != nil {
		return -1, err
	}
	return bind(dir, plainMount)
}

func (r *newRoot) emptyHome() (int, error) {
	if r.homeIsShared {
		if fd, err := r.bindShared(r.view.Home, r.view.Home+sharedHome, plainMount); err == nil {
			return fd, nil
		}
	}
	return r.mountStack(r.homeStack("home"), growingBase)
}

func (r *newRoot) mountCache(c sandbox.Cache) error {
	s := r.cacheStack(c.Name)
	isUntouched := len(s.lowers) == 0 && r.view.Stage == sandbox.Testing
	if !c.OnHost && len(s.lowers) == 0 && r.view.Stage != sandbox.Keeping {
		return nil // it is made in a private directory, like any other file
	}
	return r.add(c.Real, true, func(path string) (int, error) {
		if !c.OnHost {
			return r.mountStack(s, growingBase)
		}
		if isUntouched && r.ownedUpToHome(path) {
			if fd, err := r.bindShared(r.view.Home, path, plainMount); err == nil {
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
	checkout := r.view.Place.Checkout
	if r.view.WritesInPlace() {
		return r.add(checkout, true, r.bindWritable)
	}
	carried, err := workcopy.Carried(r.view.Spec)
	if err != nil {
		return err
	}
	copying := workcopy.Copy{View: r.view, Carried: carried, SeenAt: checkout}
	if !r.view.CopyTree && !r.view.WriteTree && canCopyUp(checkout) {
		err := r.overlayCheckout(copying)
		if err == nil {
			return nil
		}
		if refused := r.tryOverlay(); errors.Is(refused, sandbox.ErrRefused) {
			return refused
		}
		if !cannotBeOverlaid(err) {
			return err
		}
	}
	path := r.treeStack("copy").upper
	if err := copying.At(path); err != nil {
		return err
	}
	return r.add(checkout, true, func(string) (int, error) { return bind(path, plainMount) })
}

// tryOverlay mounts an overlay that has nothing of the checkout in it, to hear what the host says.
func (r *newRoot) tryOverlay() error {
	dirs := r.view.Dirs
	for _, name := range []string{"trial-lower", "trial-upper"} {
		if err := os.Mkdir(dirs.InRun(name), 0o700); err != nil {
			return err
		}
	}
	trial := stack{upper: dirs.InRun("trial-upper"), lowers: []string{dirs.InRun("trial-lower")}}
	fd, err := r.mountStack(trial, oneDevice)
	if err != nil {
		return sandbox.AsRefusal(fmt.Errorf("mounting an overlay under %s: %w", filepath.Dir(dirs.Scratch), err))
	}
	return unix.Close(fd)
}

// overlayCheckout makes all of the checkout's mounts, or none. A carried directory gets an overlay of its own.
func (r *newRoot) overlayCheckout(copying workcopy.Copy) error {
	dirs := r.view.Dirs
	checkout := r.view.Place.Checkout
	tree := r.treeStack(scratch.TreeUpper)
	stacks := map[string]stack{}
	var files []string
	for _, path := range copying.Carried {
		original := filepath.Join(checkout, path)
		if !fspath.LookAt(original).Mode.IsDir() {
			files = append(files, path)
			continue
		}
		s := r.treeStack(filepath.Join(scratch.CarriedUpper, path))
		stacks[original] = stack{upper: s.upper, lowers: append(s.lowers, r.overStandIns(original)...)}
	}
	if len(files) > 0 {
		layer, err := copytree.MakeTop(dirs.InRun("carried-files"), dirs.Source)
		if err != nil {
			return err
		}
		defer layer.Close()
		if err := copying.Carry(layer, files); err != nil {
			return err
		}
		tree.lowers = append(tree.lowers, layer.Name())
	}
	origin := []string{dirs.Source}
	if dirs.Source == "" {
		origin = r.overStandIns(checkout)
	}
	stacks[checkout] = stack{upper: tree.upper, lowers: append(tree.lowers, origin...)}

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
