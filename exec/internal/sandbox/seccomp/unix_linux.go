//go:build amd64 || arm64

package seccomp

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"golang.org/x/sys/unix"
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
	b.copies.sweepBound(noCopy)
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

// connectFile connects through the descriptor of the file that was checked.
func (b *broker) connectFile(n Notification, s socket, path string) error {
	file, err := b.reach.OpenSocket(n, path)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	address := fmt.Appendf(binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX), "/proc/self/fd/%d", file)
	return awaitConnection(n, s, func() error { return b.startConnection(s, address) })
}
