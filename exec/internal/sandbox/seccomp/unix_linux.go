//go:build amd64 || arm64

package seccomp

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/fspath"
)

// connectUnix connects only to the run's own listeners. We are outside its Landlock domain, so the check is all ours.
func (b *broker) connectUnix(n Notification, s socket, address []byte) error {
	name := address[familySize:]
	if len(name) == 0 || len(address) > unix.SizeofSockaddrUnix {
		return unix.EINVAL
	}
	if isAbstract(name) {
		return b.connectAbstract(n, s, address)
	}
	path, _, _ := bytes.Cut(name, []byte{0})
	return b.connectFile(n, s, string(path))
}

func isAbstract(name []byte) bool { return len(name) > 0 && name[0] == 0 }

// unixName is what a socket is bound to, or empty.
func (b *broker) unixName(s socket) []byte {
	address, err := b.kernel.Getsockname(s.fd)
	if err != nil {
		return nil
	}
	return address[familySize:]
}

// connectAbstract holds the listener open meanwhile, so that no one else can take its name.
func (b *broker) connectAbstract(n Notification, s socket, address []byte) error {
	b.copies.sweepBound()
	server, err := b.copies.borrowFirst(func(other socket) bool {
		// Each kind has names of its own.
		return other.family == unix.AF_UNIX && other.kind == s.kind &&
			bytes.Equal(b.unixName(other), address[familySize:])
	})
	if err != nil {
		return unix.ECONNREFUSED
	}
	defer unix.Close(server.fd)
	return awaitConnection(n, s, func() error { return b.startConnection(s, address) })
}

// connectFile opens the socket's file, checks where that lies, and connects through the descriptor.
func (b *broker) connectFile(n Notification, s socket, path string) error {
	file, err := unix.Open(asSeenBy(n.Thread, path), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	opened := fmt.Sprintf("/proc/self/fd/%d", file)
	place, err := os.Readlink(opened)
	if err != nil {
		return err
	}
	if b.reach.SocketDir == "" || !fspath.Within(place, b.reach.SocketDir) {
		return unix.ECONNREFUSED
	}
	address := append(binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX), opened...)
	return awaitConnection(n, s, func() error { return b.startConnection(s, address) })
}

// asSeenBy is our path for one of a thread's. No check relies on it.
func asSeenBy(thread int, path string) string {
	if rest, ok := strings.CutPrefix(path, "/proc/self/"); ok {
		return fmt.Sprintf("/proc/%d/%s", thread, rest)
	}
	if strings.HasPrefix(path, "/") {
		return path
	}
	return fmt.Sprintf("/proc/%d/cwd/%s", thread, path)
}
