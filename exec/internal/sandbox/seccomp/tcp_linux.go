//go:build amd64 || arm64

package seccomp

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ownTTL is the time to live of the run's TCP packets, and the highest there is.
//
// No look at who listens on an address would hold until the handshake: a listener can close, share its port, or
// lose to a more specific one. So a socket that connects takes no answer with a lower time to live, by IP_MINTTL.
// The kernel thus checks the very packet that would make the connection.
const ownTTL = 255

// tcpClose is the kernel's state of a socket that has no connection, and none under way.
const tcpClose = 7

var localhost = netip.AddrFrom4([4]byte{127, 0, 0, 1})

func confineTCP(fd int) error {
	hostTTL, err := unix.GetsockoptInt(fd, unix.SOL_IP, unix.IP_TTL)
	if err != nil {
		return err
	}
	if hostTTL == ownTTL { // the host's services would pass for the run's
		return unix.EAFNOSUPPORT
	}
	if err := unix.SetsockoptInt(fd, unix.SOL_IP, unix.IP_TTL, ownTTL); err != nil {
		return err
	}
	// This cannot be undone without CAP_NET_RAW.
	return unix.BindToDevice(fd, "lo")
}

func (b *broker) connectIPv4(n Notification, s socket, address []byte) error {
	if len(address) < unix.SizeofSockaddrInet4 {
		return unix.EINVAL
	}
	b.redirectOwnName(address)
	host := netip.AddrFrom4([4]byte(address[4:]))
	if host.IsUnspecified() { // the kernel would take the socket's own address
		host = localhost
		copy(address[4:], host.AsSlice())
	}
	port := binary.BigEndian.Uint16(address[2:])
	switch {
	case !host.IsLoopback():
		return unix.ENETUNREACH
	case !s.isTCP():
		return b.kernel.Connect(s.fd, address) // it is silenced
	case host == localhost && slices.Contains(b.reach.Ports, port):
		return awaitConnection(n, s, func() error { return b.tryHostPort(s, address) })
	}
	target := netip.AddrPortFrom(host, port)
	droppedBefore := b.droppedPackets(s)
	return awaitConnection(n, s, func() error {
		if !s.isConnected() && !b.servers.mayListenOn(target) {
			return b.refuseHandshake(s)
		}
		if err := setMinTTL(s, ownTTL); err != nil {
			return err
		}
		err := b.startConnection(s, address)
		if isPending(err) && !s.isConnected() && b.droppedPackets(s) != droppedBefore { // another has answered
			return b.refuseHandshake(s)
		}
		return err
	})
}

func (b *broker) tryHostPort(s socket, address []byte) error {
	info, err := unix.GetsockoptTCPInfo(s.fd, unix.SOL_TCP, unix.TCP_INFO)
	if err != nil {
		return err
	}
	// A handshake that is under way may be with another address.
	if info.State == tcpClose {
		if err := setMinTTL(s, 0); err != nil {
			return err
		}
	}
	return b.startConnection(s, address)
}

func setMinTTL(s socket, ttl int) error {
	return unix.SetsockoptInt(s.fd, unix.SOL_IP, unix.IP_MINTTL, ttl)
}

// settle reports whether a stream is connected, and so needs us no more. It then lifts the minimum, since
// what the kernel sends for a peer that has closed has the host's time to live.
func (s socket) settle() bool {
	if s.kind == unix.SOCK_DGRAM || !s.connecting.TryLock() {
		return false
	}
	defer s.connecting.Unlock()
	return s.isConnected() && (!s.isTCP() || setMinTTL(s, 0) == nil)
}

// refuseHandshake leaves the socket as a refusal would: unconnected, and with no error pending.
func (b *broker) refuseHandshake(s socket) error {
	if err := b.disconnect(s); err != nil {
		return err
	}
	_, _ = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_ERROR) // reading it clears it
	return unix.ECONNREFUSED
}

// droppedPackets is 0 if it cannot be read. A handshake that gets the wrong answer then times out.
func (b *broker) droppedPackets(s socket) uint32 {
	var counters [unix.SK_MEMINFO_VARS]uint32
	_ = b.kernel.Getsockopt(s.fd, unix.SOL_SOCKET, unix.SO_MEMINFO, unsafe.Pointer(&counters), unsafe.Sizeof(counters))
	return counters[unix.SK_MEMINFO_DROPS]
}
