//go:build amd64 || arm64

package metadata

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// A handle is an O_PATH descriptor. It stays with its file whatever becomes of the name, and opening one has no
// effect on a device or a FIFO.
type handle int

// noDir is the directory for a path that is absolute.
const noDir handle = unix.AT_FDCWD

func (h handle) open(path string, flags int) (handle, error) {
	fd, err := unix.Openat(int(h), path, flags|unix.O_PATH|unix.O_CLOEXEC, 0)
	return handle(fd), err
}

func (h handle) close() { unix.Close(int(h)) }

// link is a path to the very file. If that is a symlink, the kernel goes no further.
func (h handle) link() string { return "/proc/self/fd/" + strconv.Itoa(int(h)) }

// name is where the kernel says that the file is now, with " (deleted)" after a name that is gone. It is empty
// if that is too long to tell.
func (h handle) name() string {
	name, _ := os.Readlink(h.link())
	return name
}

func (h handle) stat() (unix.Stat_t, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(h), &stat)
	return stat, err
}

func (h handle) isInProc() bool {
	var stat unix.Statfs_t
	return unix.Fstatfs(int(h), &stat) == nil && stat.Type == unix.PROC_SUPER_MAGIC
}
