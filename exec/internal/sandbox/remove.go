package sandbox

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// removalDepth is how many directories each goroutine of a removal holds open.
	removalDepth = 32
	// removalBatch is how many names it holds for each.
	removalBatch = 4096
	// removers does not go by the cores, since a removal mostly waits for the disk to free blocks.
	removers = 16
)

func removePath(path string) error {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer parent.Close()
	return removeIn(parent, filepath.Base(path))
}

// removeIn removes a directory however deep it is, and whatever the modes in it are. It follows no symlink.
func removeIn(parent *os.Root, name string) error {
	above, err := parent.Open(".")
	if err != nil {
		return err
	}
	defer above.Close()
	top, err := openForRemoval(above, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer top.Close()
	r := &remover{top: top, crew: newCrew(removers)}
	if err := r.empty(top, 0); err != nil {
		return err
	}
	for i := 0; i < len(r.lifted); i++ {
		if err := r.removeDir(top, r.lifted[i], 0); err != nil {
			return err
		}
	}
	return parent.Remove(name)
}

// A remover moves what lies too deep up to the top of the tree, and removes it from there.
type remover struct {
	top  *os.File
	crew crew

	mu     sync.Mutex
	lifted []string
}

func (r *remover) empty(dir *os.File, depth int) error {
	for {
		entries, err := dir.ReadDir(removalBatch)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		err = r.crew.each(entries, func(entry fs.DirEntry) error {
			if entry.IsDir() {
				return r.removeDir(dir, entry.Name(), depth)
			}
			return unlink(dir, entry.Name(), 0)
		})
		if err != nil {
			return err
		}
	}
}

func (r *remover) removeDir(parent *os.File, name string, depth int) error {
	if unlink(parent, name, unix.AT_REMOVEDIR) == nil {
		return nil
	}
	dir, err := openForRemoval(parent, name)
	if err != nil {
		return err
	}
	defer dir.Close()
	if depth == removalDepth {
		return r.lift(parent, name)
	}
	if err := r.empty(dir, depth+1); err != nil {
		return err
	}
	return unlink(parent, name, unix.AT_REMOVEDIR)
}

func (r *remover) lift(parent *os.File, name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	lifted := rand.Text()
	r.lifted = append(r.lifted, lifted)
	return failed("rename", name, unix.Renameat(descriptor(parent), name, descriptor(r.top), lifted))
}

func openForRemoval(parent *os.File, name string) (*os.File, error) {
	dir, err := openDir(parent, name)
	if errors.Is(err, unix.EACCES) {
		_ = unix.Fchmodat(descriptor(parent), name, 0o700, 0) // what stays locked fails below
		dir, err = openDir(parent, name)
	}
	if err != nil {
		return nil, err
	}
	_ = dir.Chmod(0o700) // likewise
	return dir, nil
}

func unlink(dir *os.File, name string, flags int) error {
	err := unix.Unlinkat(descriptor(dir), name, flags)
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return failed("remove", name, err)
}

// openAt opens one entry of a directory, unless it is a symlink.
func openAt(dir *os.File, name string, flags int) (*os.File, error) {
	fd, err := unix.Openat(descriptor(dir), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, failed("open", filepath.Join(dir.Name(), name), err)
	}
	return os.NewFile(uintptr(fd), filepath.Join(dir.Name(), name)), nil
}

func openDir(parent *os.File, name string) (*os.File, error) {
	return openAt(parent, name, unix.O_RDONLY|unix.O_DIRECTORY)
}

func descriptor(f *os.File) int { return int(f.Fd()) }

// failed gives a system call's error its operation and path. It is nil if err is.
func failed(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
