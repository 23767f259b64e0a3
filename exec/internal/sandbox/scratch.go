package sandbox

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

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/record"
)

const scratchPrefix = "fornax-acquire-exec-run-"

// A Scratch is the directory that takes all that one invocation's runs write. It is on disk, so
// that a large build does not fill memory.
type Scratch struct {
	Path string
	lock *os.File
}

// NewScratch makes one outside the checkout, in the usual places or else in spare.
func NewScratch(place fspath.Place, spare string) (*Scratch, error) {
	var fit, unfit []string
	for _, dir := range []string{os.Getenv("TMPDIR"), "/var/tmp", "/tmp", spare} {
		switch {
		case !filepath.IsAbs(dir) || place.Controls(dir):
		case unfitForBuilds(dir):
			unfit = append(unfit, dir)
		default:
			fit = append(fit, dir)
		}
	}
	failure := errors.New("every temporary directory is inside the checkout")
	for _, parent := range slices.Concat(fit, unfit) {
		scratch, err := scratchIn(fspath.Real(parent), place.Checkout)
		if err == nil {
			return scratch, nil
		}
		failure = err
	}
	return nil, fmt.Errorf("no place for the sandbox's files: %w", failure)
}

// scratchIn gives a checkout the same name each time, if that is free. The paths of a private copy
// then stay the same, and Go's build cache goes by them.
func scratchIn(parent, checkout string) (*Scratch, error) {
	sum := record.Sum(fmt.Appendf(nil, "%d %s", os.Geteuid(), checkout))
	path := filepath.Join(parent, scratchPrefix+string(sum[:8]))
	err := os.Mkdir(path, 0o700)
	if errors.Is(err, fs.ErrExist) {
		path, err = os.MkdirTemp(parent, scratchPrefix)
	}
	if err != nil {
		return nil, err
	}
	return lockScratch(path)
}

func lockScratch(path string) (*Scratch, error) {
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
	return &Scratch{Path: path, lock: dir}, nil
}

// Sweep removes this user's scratch directories that a power cut left beside this one.
func (s *Scratch) Sweep() {
	parent := filepath.Dir(s.Path)
	entries, _ := os.ReadDir(parent) // the next sweep tries again
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil || home.Owner(info) != os.Geteuid() || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if left, err := lockScratch(filepath.Join(parent, entry.Name())); err == nil {
			_ = left.Close() // likewise
		}
	}
}

// Close removes the directory.
func (s *Scratch) Close() error {
	defer s.lock.Close()
	return removePath(s.Path)
}

// A HeldScratch lets a supervisor remove its executor's scratch directory, from inside the sandbox too.
type HeldScratch struct {
	parent *os.Root
	dir    *os.File
	name   string
}

// HoldScratch must come before Prepare.
func HoldScratch(path string) (*HeldScratch, error) {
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
	return &HeldScratch{parent: parent, dir: dir, name: name}, nil
}

// Remove does nothing if another supervisor was first, and a new executor has taken the name since.
func (h *HeldScratch) Remove() {
	held, _ := h.dir.Stat()
	named, _ := h.parent.Lstat(h.name)
	if os.SameFile(held, named) {
		_ = removeIn(h.parent, h.name) // what stays is swept by a later run
	}
}
