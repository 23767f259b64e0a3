//go:build amd64 || arm64

package metadata

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox/dirfd"
	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
	"fornax-acquire-exec/internal/fspath"
)

// maxSymlinks is how many the kernel follows in one path.
const maxSymlinks = 40

// A target is a file as a call names it.
type target struct {
	// dir is one of the caller's descriptors, or AT_FDCWD. With an empty path it is the file itself.
	dir  int
	path string
	// follow is set to follow a symlink at the path's end.
	follow bool
}

// use finds the file that the kernel would find for the caller, and calls work with the caller's capabilities.
// The thread must be locked.
func (t target) use(n seccomp.Notification, work func(handle) error) error {
	r := resolver{proc: "/proc/" + strconv.Itoa(n.Thread)}
	file := noDir
	if !filepath.IsAbs(t.path) {
		// The caller has this open already. If it is not dumpable, we need our own capabilities to get at it.
		dir, err := r.openDescriptor(t.dir)
		if err != nil {
			return err
		}
		defer dir.close()
		file = dir
	}
	restore, err := takeCapabilitiesOf(n.Thread)
	if err != nil {
		return err
	}
	defer restore()
	if t.path != "" {
		if file, err = r.resolve(file, t.path, t.follow); err != nil {
			return err
		}
		defer file.close()
	}
	if err := n.Valid(); err != nil {
		return err
	}
	return work(file)
}

// A resolver follows symlinks itself, because for the kernel /proc/self, and so /dev/fd, would mean the supervisor.
type resolver struct {
	// proc is the caller's directory in /proc.
	proc     string
	followed int
}

func (r *resolver) openDescriptor(fd int) (handle, error) {
	if fd == unix.AT_FDCWD {
		return noDir.open(r.proc+"/cwd", 0)
	}
	file, err := noDir.open(r.proc+"/fd/"+strconv.Itoa(fd), 0)
	if errors.Is(err, unix.ENOENT) {
		return -1, unix.EBADF
	}
	return file, err
}

// resolve leaves dir open. A path without symlinks, as most are, takes one system call.
func (r *resolver) resolve(dir handle, path string, follow bool) (handle, error) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	if !follow {
		how.Flags |= unix.O_NOFOLLOW
	}
	if fd, err := unix.Openat2(int(dir), path, &how); !errors.Is(err, unix.ELOOP) {
		return handle(fd), err
	}
	return r.walk(dir, path, follow)
}

// walk resolves a path one name at a time.
func (r *resolver) walk(dir handle, path string, follow bool) (handle, error) {
	start := "."
	if filepath.IsAbs(path) {
		start = "/"
	}
	at, err := dir.open(start, 0)
	if err != nil {
		return -1, err
	}
	names := strings.Split(path, "/")
	for i, name := range names {
		if name == "" {
			continue
		}
		isLast := i == len(names)-1
		next, err := r.step(at, name, follow || !isLast)
		at.close()
		if err != nil {
			return -1, err
		}
		at = next
	}
	if strings.HasSuffix(path, "/") && !dirfd.IsDir(int(at)) {
		at.close()
		return -1, unix.ENOTDIR
	}
	return at, nil
}

// step opens one entry of a directory.
func (r *resolver) step(dir handle, name string, follow bool) (handle, error) {
	if !follow {
		return dir.open(name, unix.O_NOFOLLOW)
	}
	var text [unix.PathMax]byte
	length, err := unix.Readlinkat(int(dir), name, text[:])
	if err != nil { // it is no symlink, or opening it gives the same error
		return dir.open(name, unix.O_NOFOLLOW)
	}
	r.followed++
	if r.followed > maxSymlinks {
		return -1, unix.ELOOP
	}
	if dir.isInProc() {
		return r.followInProc(dir, name)
	}
	return r.resolve(dir, string(text[:length]), true)
}

// followInProc follows the caller's own links there. Those of others could lead to what only we may reach.
func (r *resolver) followInProc(dir handle, name string) (handle, error) {
	if name == "self" || name == "thread-self" {
		return noDir.open(r.proc, 0)
	}
	process, _, _ := strings.Cut(strings.TrimPrefix(dir.name(), "/proc/"), "/")
	if process == "" || !fspath.LookAt(r.proc+"/task/"+process).Found {
		return -1, unix.EACCES
	}
	return dir.open(name, 0)
}
