//go:build amd64 || arm64

package seccomp

import (
	"errors"
	"net/netip"

	"golang.org/x/sys/unix"
)

func loopbackHandlers() []Handler {
	return []Handler{
		{Call: unix.SYS_SOCKET, Only: &Condition{Argument: 0, OneOf: []uint32{unix.AF_INET}}, Answer: answerSocket},
		{
			Call:   unix.SYS_CONNECT,
			Only:   &Condition{Argument: 2, OneOf: []uint32{unix.SizeofSockaddrInet4}},
			Answer: answerConnect,
		},
	}
}

func answerSocket(n Notification) {
	fd, err := loopbackSocket(n.Int(1), n.Int(2))
	if err != nil {
		n.Reply(err)
		return
	}
	defer unix.Close(fd)
	n.replyWithFile(fd, uint32(n.Int(1)&unix.SOCK_CLOEXEC))
}

// answerConnect is a courtesy and no guard, since the caller can change the address once we have read it.
// The socket cannot leave the host in any case, but it would take minutes to say so.
func answerConnect(n Notification) {
	if address, err := n.Read(n.Arguments[1], unix.SizeofSockaddrInet4); err == nil && address[0] == unix.AF_INET {
		if target := netip.AddrFrom4([4]byte(address[4:])); !target.IsLoopback() && !target.IsUnspecified() {
			n.Reply(unix.ENETUNREACH)
			return
		}
	}
	n.send(response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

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
