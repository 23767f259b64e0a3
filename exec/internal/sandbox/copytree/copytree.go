// Package copytree copies a tree that untrusted code has written.
package copytree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fornax-acquire-exec/exec/internal/sandbox/dirfd"

	"golang.org/x/sys/unix"
)

const (
	// maxCopyDepth is how deep a copied tree may be. Each level holds two directories open.
	maxCopyDepth = 128
	blockSize    = 512
)

// workers are shared by all copies.
var workers = dirfd.NewPool(4)

// An Action is what a Copier does with one entry.
type Action int

// The actions.
const (
	Copy Action = iota
	Link        // a symlink leads to the original
	Skip
)

// A Copier adds one tree to another. What is there already stays, and no symlink is followed in
// either, since the command may have written both. Modes and modification times are kept.
type Copier struct {
	// Action is given a path relative to the tree's top. If it is nil, everything is copied.
	Action func(path string) Action
	// Retarget, if not nil, may change where a copied symlink leads.
	Retarget func(target string) string
	// Substitute, if not nil, may name a file that is copied in the place of the regular file at a path.
	Substitute func(path string) string
	// KeepsDirModes is unset to make every directory writable.
	KeepsDirModes bool
}

// CopyInto adds the tree at from to the directory to.
func (c Copier) CopyInto(to *os.File, from string) error {
	source, err := os.OpenFile(from, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	return c.entries(source, to, "")
}

func (c Copier) entries(from, to *os.File, dir string) error {
	if strings.Count(dir, "/") >= maxCopyDepth {
		return fmt.Errorf("%.100s... is more than %d directories deep", from.Name(), maxCopyDepth)
	}
	entries, err := from.ReadDir(-1)
	if err != nil {
		return err
	}
	return workers.Each(entries, func(entry fs.DirEntry) error {
		return c.CopyEntry(from, to, filepath.Join(dir, entry.Name()))
	})
}

// CopyEntry adds one entry of the directory from to the directory to. path is its name for Action.
func (c Copier) CopyEntry(from, to *os.File, path string) error {
	err := c.place(from, to, path)
	// The original may vanish as we go: a checkout is in use.
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (c Copier) place(from, to *os.File, path string) error {
	name := filepath.Base(path)
	how := Copy
	if c.Action != nil {
		how = c.Action(path)
	}
	if how == Skip {
		return nil
	}
	var stat unix.Stat_t
	err := unix.Fstatat(dirfd.FD(from), name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.EACCES) { // the command could not search the original's directory either
		return nil
	}
	if err != nil {
		return dirfd.PathError("stat", path, err)
	}
	switch kind := stat.Mode & unix.S_IFMT; {
	case kind == unix.S_IFLNK:
		return c.symlink(from, to, name)
	case how == Link:
		return dirfd.PathError("link", path, unix.Symlinkat(filepath.Join(from.Name(), name), dirfd.FD(to), name))
	case kind == unix.S_IFDIR:
		return c.directory(from, to, path, &stat)
	case kind == unix.S_IFREG:
		return c.file(from, to, path, &stat)
	}
	return nil // sockets, FIFOs and devices lead to the host
}

func (c Copier) file(from, to *os.File, path string, stat *unix.Stat_t) error {
	name := filepath.Base(path)
	if c.Substitute == nil || c.Substitute(path) == "" {
		return copyFile(from, to, name, stat)
	}
	content, err := os.ReadFile(c.Substitute(path))
	if err != nil {
		return err
	}
	made, err := dirfd.Open(to, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return err
	}
	defer made.Close()
	if _, err := made.Write(content); err != nil {
		return err
	}
	return keepMetadata(made, to, name, stat)
}

func (c Copier) symlink(from, to *os.File, name string) error {
	buffer := make([]byte, unix.PathMax)
	size, err := unix.Readlinkat(dirfd.FD(from), name, buffer)
	if err != nil {
		return dirfd.PathError("readlink", name, err)
	}
	target := string(buffer[:size])
	if c.Retarget != nil {
		target = c.Retarget(target)
	}
	return dirfd.PathError("link", name, unix.Symlinkat(target, dirfd.FD(to), name))
}

func (c Copier) directory(from, to *os.File, path string, stat *unix.Stat_t) error {
	name := filepath.Base(path)
	made, err := dirfd.MakeDir(to, name)
	if errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENOTDIR) {
		return fs.ErrExist
	}
	if err != nil {
		return err
	}
	defer made.Close()
	source, err := dirfd.OpenDir(from, name)
	if errors.Is(err, unix.EACCES) { // the command could not read the original either
		return made.Chmod(0)
	}
	if err != nil {
		return err
	}
	defer source.Close()
	if err := c.entries(source, made, path); err != nil || !c.KeepsDirModes {
		return err
	}
	return keepMetadata(made, to, name, stat)
}

func copyFile(from, to *os.File, name string, stat *unix.Stat_t) error {
	made, err := dirfd.Open(to, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return err
	}
	defer made.Close()
	source, err := dirfd.Open(from, name, unix.O_RDONLY|unix.O_NONBLOCK)
	if errors.Is(err, unix.EACCES) { // the command could not read the original either
		return made.Chmod(0)
	}
	if err != nil {
		return err
	}
	defer source.Close()
	if err := copyData(made, source, stat); err != nil {
		return err
	}
	return keepMetadata(made, to, name, stat)
}

// copyData copies with copy_file_range on Linux, which makes a reflink where the file system has them.
func copyData(to, from *os.File, stat *unix.Stat_t) error {
	if stat.Blocks*blockSize >= stat.Size {
		_, err := io.Copy(to, io.LimitReader(from, stat.Size))
		return err
	}
	// Holes stay holes, or a small checkout could fill the disk.
	for end := int64(0); end < stat.Size; {
		start, err := from.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			break
		}
		if err != nil {
			return err
		}
		end, err = from.Seek(start, unix.SEEK_HOLE)
		if err != nil {
			return err
		}
		if err := copyRange(to, from, start, end); err != nil {
			return err
		}
	}
	return to.Truncate(stat.Size)
}

func copyRange(to, from *os.File, start, end int64) error {
	for _, f := range []*os.File{to, from} {
		if _, err := f.Seek(start, io.SeekStart); err != nil {
			return err
		}
	}
	_, err := io.Copy(to, io.LimitReader(from, end-start))
	return err
}

func keepMetadata(made, parent *os.File, name string, stat *unix.Stat_t) error {
	if err := made.Chmod(fs.FileMode(stat.Mode).Perm()); err != nil {
		return err
	}
	times := []unix.Timespec{stat.Atim, stat.Mtim}
	return dirfd.PathError("touch", name, unix.UtimesNanoAt(dirfd.FD(parent), name, times, unix.AT_SYMLINK_NOFOLLOW))
}

// MakeTop makes the directory that takes a copy of like.
func MakeTop(path, like string) (*os.File, error) {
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

// Clone copies the whole tree at from to path.
func Clone(path, from string) error {
	top, err := MakeTop(path, from)
	if err != nil {
		return err
	}
	defer top.Close()
	return Copier{KeepsDirModes: true}.CopyInto(top, from)
}
