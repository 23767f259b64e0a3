//go:build amd64 || arm64

package seccomp

import (
	"errors"

	"golang.org/x/sys/unix"
)

// loopbackSocket makes the IPv4 socket that the command asked for, such that nothing it sends leaves the host.
func loopbackSocket(kind, protocol int) (int, error) {
	bareKind := kind &^ (unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK)
	var confine func(fd int) error
	switch {
	case bareKind == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP):
		confine = tieToLoopback
	case bareKind == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP):
		confine = silence
	default:
		return -1, unix.EPROTONOSUPPORT // for Multipath TCP, programs then ask for the plain kind
	}
	fd, err := unix.Socket(unix.AF_INET, kind|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		return -1, err
	}
	if err := confine(fd); err != nil {
		unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

// tieToLoopback cannot be undone without CAP_NET_RAW.
func tieToLoopback(fd int) error { return unix.BindToDevice(fd, "lo") }

// silence is for UDP, which cannot be tied down: each datagram may name its own interface. The socket
// neither sends nor receives. It still serves to list interfaces and to hold a port, as the JVM and Gradle need.
func silence(fd int) error {
	// For a socket with no peer, Linux shuts it down and then says ENOTCONN.
	if err := unix.Shutdown(fd, unix.SHUT_WR); err != nil && !errors.Is(err, unix.ENOTCONN) {
		return err
	}
	keepNothing := returns(0).forKernel()
	if err := unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, keepNothing); err != nil {
		return err
	}
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_LOCK_FILTER, 1)
}
