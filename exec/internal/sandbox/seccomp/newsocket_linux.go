//go:build amd64 || arm64

package seccomp

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

// A socket is a descriptor of ours for one of the run's sockets.
type socket struct {
	fd     int
	inode  uint64
	family int
	// kind is the type without its flags, such as SOCK_STREAM.
	kind int
	// connecting is held from setting the socket's IP_MINTTL until the handshake that it is for has begun.
	connecting *sync.Mutex
}

func (s socket) isTCP() bool { return s.family == unix.AF_INET && s.kind == unix.SOCK_STREAM }

func (s socket) isConnected() bool {
	_, err := unix.Getpeername(s.fd)
	return err == nil
}

// newSocket makes the socket that the command asked for, such that it sends nothing until we connect it.
func newSocket(family, kindAndFlags, protocol int) (socket, error) {
	s := socket{family: family, kind: kindAndFlags &^ (unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK)}
	confine := func(int) error { return nil }
	switch {
	case family == unix.AF_UNIX && (s.kind == unix.SOCK_STREAM || s.kind == unix.SOCK_SEQPACKET):
	case family == unix.AF_UNIX && s.kind == unix.SOCK_DGRAM:
		confine = silence
	case s.isTCP() && (protocol == 0 || protocol == unix.IPPROTO_TCP):
		confine = confineTCP
	case s.kind == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP):
		confine = silence
	default:
		return socket{}, unix.EPROTONOSUPPORT // for Multipath TCP, programs then ask for the plain kind
	}
	fd, err := unix.Socket(family, kindAndFlags|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		return socket{}, err
	}
	if err := confine(fd); err != nil {
		unix.Close(fd)
		return socket{}, err
	}
	var status unix.Stat_t
	if err := unix.Fstat(fd, &status); err != nil {
		unix.Close(fd)
		return socket{}, err
	}
	s.fd = fd
	s.connecting = new(sync.Mutex)
	s.inode = status.Ino
	return s, nil
}

// silence is for datagrams, each of which may name its own destination and interface, in memory. The socket
// neither sends nor receives. It still serves to list interfaces and to hold a port, as the JVM and Gradle need.
func silence(fd int) error {
	// For a UDP socket with no peer, Linux shuts it down and then says ENOTCONN.
	if err := unix.Shutdown(fd, unix.SHUT_WR); err != nil && !errors.Is(err, unix.ENOTCONN) {
		return err
	}
	keepNothing := returns(0).forKernel()
	if err := unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, keepNothing); err != nil {
		return err
	}
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_LOCK_FILTER, 1)
}
