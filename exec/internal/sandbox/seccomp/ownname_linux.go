//go:build amd64 || arm64

package seccomp

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox/hostname"
)

// firstUnprivilegedPort is the kernel's default. We may have the capability for a lower one, and the run has not.
const firstUnprivilegedPort = 1024

// redirectOwnName changes a sockaddr of the host's name into one of the loopback, and reports whether it did.
func (b *broker) redirectOwnName(address []byte) bool {
	if len(address) < unix.SizeofSockaddrInet4 || binary.NativeEndian.Uint16(address) != unix.AF_INET {
		return false
	}
	if !slices.Contains(b.reach.OwnName, netip.AddrFrom4([4]byte(address[4:]))) {
		return false
	}
	copy(address[4:], hostname.Loopback.AsSlice())
	return true
}

// bindOwnName makes the caller's bind for it, at the port that it asked for.
func bindOwnName(s socket, address []byte) error {
	port := int(binary.BigEndian.Uint16(address[2:]))
	if port != 0 && port < firstUnprivilegedPort {
		return unix.EACCES
	}
	return unix.Bind(s.fd, &unix.SockaddrInet4{Port: port, Addr: hostname.Loopback.As4()})
}
