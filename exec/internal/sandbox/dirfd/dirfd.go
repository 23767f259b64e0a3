// Package dirfd works in a directory through its descriptor, and follows no symlink, so that a tree which
// the command has written cannot lead us out of it.
package dirfd

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Open opens one entry of a directory, unless it is a symlink.
func Open(dir *os.File, name string, flags int) (*os.File, error) {
	fd, err := unix.Openat(FD(dir), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, PathError("open", filepath.Join(dir.Name(), name), err)
	}
	return os.NewFile(uintptr(fd), filepath.Join(dir.Name(), name)), nil
}

// OpenDir is Open for a directory.
func OpenDir(parent *os.File, name string) (*os.File, error) {
	return Open(parent, name, unix.O_RDONLY|unix.O_DIRECTORY)
}

// FD is a file's descriptor, as system calls take it.
func FD(f *os.File) int { return int(f.Fd()) }

// PathError gives a system call's error its operation and path. It is nil if err is.
func PathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// MakeDir opens a directory, which it makes if need be.
func MakeDir(parent *os.File, name string) (*os.File, error) {
	if err := unix.Mkdirat(FD(parent), name, 0o755); err != nil && !errors.Is(err, unix.EEXIST) {
		return nil, PathError("mkdir", filepath.Join(parent.Name(), name), err)
	}
	return OpenDir(parent, name)
}

// IsDir reports whether a descriptor is a directory's.
func IsDir(fd int) bool {
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}
