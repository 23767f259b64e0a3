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

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/roots"
)

const (
	scratchPrefix = "fornax-acquire-exec-run-"
	maxWrites     = 200
)

// A Scratch is the directory that takes all that one invocation's runs write. It is on disk, so
// that a large build does not fill memory.
type Scratch struct {
	Path string
	lock *os.File
}

// NewScratch makes one outside the checkout, in the usual places or else in spare.
func NewScratch(place roots.Place, spare string) (*Scratch, error) {
	parents := slices.DeleteFunc([]string{os.Getenv("TMPDIR"), "/var/tmp", "/tmp", spare}, func(dir string) bool {
		return !filepath.IsAbs(dir) || place.Controls(dir)
	})
	err := errors.New("every temporary directory is inside the checkout")
	for _, parent := range slices.Concat(slices.DeleteFunc(slices.Clone(parents), unfitForBuilds), parents) {
		s := &Scratch{}
		if s.Path, err = os.MkdirTemp(roots.Real(parent), scratchPrefix); err != nil {
			continue
		}
		if s.lock, err = lock(s.Path); err == nil {
			return s, nil
		}
	}
	return nil, fmt.Errorf("no place for the sandbox's files: %w", err)
}

func lock(dir string) (*os.File, error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Sweep removes this user's scratch directories that a power cut left beside this one.
func (s *Scratch) Sweep() {
	entries, _ := os.ReadDir(filepath.Dir(s.Path))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		path := filepath.Join(filepath.Dir(s.Path), entry.Name())
		if info, err := entry.Info(); err == nil && home.Owner(info) == os.Geteuid() && time.Since(info.ModTime()) > time.Minute {
			if f, err := lock(path); err == nil {
				_ = (&Scratch{path, f}).Close() // the next sweep tries again
			}
		}
	}
}

// Close removes the directory.
func (s *Scratch) Close() error {
	defer s.lock.Close()
	return removePath(s.Path)
}

func removePath(path string) error {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	return Remove(parent, filepath.Base(path))
}

// Remove is RemoveAll for a tree in which some directories are read-only, as Go's module cache is.
func Remove(parent *os.Root, name string) error {
	if parent.RemoveAll(name) == nil {
		return nil
	}
	unlock(parent, name)
	return parent.RemoveAll(name)
}

func unlock(parent *os.Root, name string) {
	_ = parent.Chmod(name, 0o700) // what stays locked fails the removal
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer dir.Close()
	entries, _ := fs.ReadDir(dir.FS(), ".")
	for _, entry := range entries {
		if entry.IsDir() {
			unlock(dir, entry.Name())
		}
	}
}

// Writes lists what a run left in the checkout's overlay.
func (d Dirs) Writes() *record.Writes {
	w, upper := &record.Writes{Paths: []string{}}, d.run("upper")
	_ = filepath.WalkDir(upper, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(upper, path)
		switch {
		case len(w.Paths)+len(w.Deleted) == maxWrites:
			w.Truncated = true
			return fs.SkipAll
		case err != nil:
			w.Truncated = true
		case entry.Type()&fs.ModeCharDevice != 0: // how an overlay notes a deletion
			w.Deleted = append(w.Deleted, name)
		case !entry.IsDir():
			w.Paths = append(w.Paths, name)
		}
		return nil
	})
	return w
}
