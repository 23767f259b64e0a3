// Package scratch is the directory that takes all that an invocation's runs write, and its layout.
package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fornax-acquire-exec/exec/internal/sandbox/rmtree"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/record"
)

const namePrefix = "fornax-acquire-exec-run-"

// needQuoting are the characters that its path must not have. A Plan has quoted the words that will hold
// that path before it is known.
const needQuoting = "\"'`$\\"

// A Space is the directory that takes all that one invocation's runs write. It is on disk, so
// that a large build does not fill memory.
type Space struct {
	Path string
	lock *os.File
}

// New makes one outside the checkout, in the usual places or else in spare.
func New(place fspath.Place, spare string) (*Space, error) {
	var fit, unfit []string
	for _, dir := range []string{os.Getenv("TMPDIR"), "/var/tmp", "/tmp", spare} {
		switch {
		case !filepath.IsAbs(dir) || place.Controls(dir):
		case strings.ContainsAny(fspath.Real(dir), needQuoting):
		case unfitForBuilds(dir):
			unfit = append(unfit, dir)
		default:
			fit = append(fit, dir)
		}
	}
	failure := errors.New("every temporary directory is inside the checkout, or has a quote, $ or \\ in its name")
	for _, parent := range slices.Concat(fit, unfit) {
		space, err := newIn(fspath.Real(parent), place.Checkout)
		if err == nil {
			return space, nil
		}
		failure = err
	}
	return nil, fmt.Errorf("no place for the sandbox's files: %w", failure)
}

// newIn gives a checkout the same name each time, if that is free. The paths of a private copy
// then stay the same, and Go's build cache goes by them.
func newIn(parent, checkout string) (*Space, error) {
	sum := record.Sum(fmt.Appendf(nil, "%d %s", os.Geteuid(), checkout))
	path := filepath.Join(parent, namePrefix+string(sum[:8]))
	err := os.Mkdir(path, 0o700)
	if errors.Is(err, fs.ErrExist) {
		path, err = os.MkdirTemp(parent, namePrefix)
	}
	if err != nil {
		return nil, err
	}
	return lock(path)
}

func lock(path string) (*Space, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		dir.Close()
		return nil, err
	}
	// Its last holder may have removed it, and another run taken the name.
	locked, _ := dir.Stat()
	named, _ := os.Lstat(path)
	if !os.SameFile(locked, named) {
		dir.Close()
		return nil, fs.ErrNotExist
	}
	return &Space{Path: path, lock: dir}, nil
}

// Sweep removes this user's scratch directories that a power cut left beside this one.
func (s *Space) Sweep() {
	parent := filepath.Dir(s.Path)
	entries, _ := os.ReadDir(parent) // the next sweep tries again
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), namePrefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil || home.Owner(info) != os.Geteuid() || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if left, err := lock(filepath.Join(parent, entry.Name())); err == nil {
			_ = left.Close() // likewise
		}
	}
}

// Close removes the directory.
func (s *Space) Close() error {
	defer s.lock.Close()
	return rmtree.Remove(s.Path)
}

// A Handle lets a supervisor remove its executor's scratch directory, from inside the sandbox too.
type Handle struct {
	parent *os.Root
	dir    *os.File
	name   string
}

// Hold must come before the sandbox is prepared.
func Hold(path string) (*Handle, error) {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	name := filepath.Base(path)
	dir, err := parent.Open(name)
	if err != nil {
		parent.Close()
		return nil, err
	}
	return &Handle{parent: parent, dir: dir, name: name}, nil
}

// Remove does nothing if another supervisor was first, and a new executor has taken the name since.
func (h *Handle) Remove() {
	held, _ := h.dir.Stat()
	named, _ := h.parent.Lstat(h.name)
	if os.SameFile(held, named) {
		_ = rmtree.RemoveIn(h.parent, h.name) // what stays is swept by a later run
	}
}
