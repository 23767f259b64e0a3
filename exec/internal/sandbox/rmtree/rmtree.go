// Package rmtree removes a tree that untrusted code has written.
package rmtree

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"fornax-acquire-exec/exec/internal/sandbox/dirfd"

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

// Remove is RemoveIn for a path. One that does not exist is no error.
func Remove(path string) error {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer parent.Close()
	return RemoveIn(parent, filepath.Base(path))
}

// RemoveIn removes a directory however deep it is, and whatever the modes in it are. It follows no symlink.
func RemoveIn(parent *os.Root, name string) error {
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
	r := &remover{top: top, pool: dirfd.NewPool(removers)}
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
	pool dirfd.Pool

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
		err = r.pool.Each(entries, func(entry fs.DirEntry) error {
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
	return dirfd.PathError("rename", name, unix.Renameat(dirfd.FD(parent), name, dirfd.FD(r.top), lifted))
}

func openForRemoval(parent *os.File, name string) (*os.File, error) {
	dir, err := dirfd.OpenDir(parent, name)
	if errors.Is(err, unix.EACCES) {
		_ = unix.Fchmodat(dirfd.FD(parent), name, 0o700, 0) // what stays locked fails below
		dir, err = dirfd.OpenDir(parent, name)
	}
	if err != nil {
		return nil, err
	}
	_ = dir.Chmod(0o700) // likewise
	return dir, nil
}

func unlink(dir *os.File, name string, flags int) error {
	err := unix.Unlinkat(dirfd.FD(dir), name, flags)
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return dirfd.PathError("remove", name, err)
}
