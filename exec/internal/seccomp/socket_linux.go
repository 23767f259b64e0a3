//go:build amd64 || arm64

package seccomp

import (
	"errors"
	"math"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	// loopbackNet is the first byte of every loopback address.
	loopbackNet = 127
	// sourceAddress is where a packet filter finds it: 12 bytes past the kernel's SKF_NET_OFF.
	sourceAddress field = 1<<32 - 0x100000 + 12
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

// tieToLoopback cannot be undone without CAP_NET_RAW. The host's other addresses answer over the
// loopback device too, so the socket also ignores them.
func tieToLoopback(fd int) error {
	if err := unix.BindToDevice(fd, "lo"); err != nil {
		return err
	}
	return lockFilter(fd, slices.Concat(
		whenAtLeast(sourceAddress, (loopbackNet+1)<<24, dropPacket),
		whenAtLeast(sourceAddress, loopbackNet<<24, keepPacket),
		dropPacket,
	))
}

// silence is for UDP, which cannot be tied down: each datagram may name its own interface. The socket
// neither sends nor receives. It still serves to list interfaces and to hold a port, as the JVM and Gradle need.
func silence(fd int) error {
	// For a socket with no peer, Linux shuts it down and then says ENOTCONN.
	if err := unix.Shutdown(fd, unix.SHUT_WR); err != nil && !errors.Is(err, unix.ENOTCONN) {
		return err
	}
	return lockFilter(fd, dropPacket)
}

var (
	dropPacket = returns(0)
	keepPacket = returns(math.MaxUint32)
)

func lockFilter(fd int, filter code) error {
	if err := unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, filter.forKernel()); err != nil {
		return err
	}
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_LOCK_FILTER, 1)
}
