//go:build amd64 || arm64

package metadata

import (
	"runtime"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
)

// OwnSockets admits the socket files in the private places. In the others, a program of the host may make one.
func OwnSockets(writable Writable) seccomp.SocketOpener {
	own := newOwnFiles(Writable{Private: writable.Private})
	return func(n seccomp.Notification, path string) (fd int, err error) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err = target{dir: unix.AT_FDCWD, path: path, follow: true}.use(n, func(file handle) (err error) {
			if !own.has(file) {
				return unix.ECONNREFUSED
			}
			fd, err = unix.FcntlInt(uintptr(file), unix.F_DUPFD_CLOEXEC, 0)
			return err
		})
		return fd, err
	}
}
