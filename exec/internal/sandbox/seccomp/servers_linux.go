//go:build amd64 || arm64

package seccomp

import (
	"encoding/binary"
	"errors"
	"math"
	"net/netip"
	"sync"

	"golang.org/x/sys/unix"
)

// servers remembers the TCP sockets that the run has listened on, without keeping them open.
type servers struct {
	mutex sync.Mutex
	ports map[uint16]bool
	// cookies are their SO_COOKIE values, which no other socket ever has.
	cookies map[uint64]bool
}

func newServers() *servers { return &servers{ports: map[uint16]bool{}, cookies: map[uint64]bool{}} }

// note does nothing for a socket that is no TCP server.
func (known *servers) note(s socket) {
	if listening, _ := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); listening != 1 {
		return
	}
	address, _ := unix.Getsockname(s.fd)
	cookie, err := unix.GetsockoptUint64(s.fd, unix.SOL_SOCKET, unix.SO_COOKIE)
	if ipv4, ok := address.(*unix.SockaddrInet4); ok && err == nil {
		known.mutex.Lock()
		defer known.mutex.Unlock()
		known.ports[uint16(ipv4.Port)] = true
		known.cookies[cookie] = true
	}
}

// mayListenOn is false if the run has never had the port, or if another's socket would now get the connection.
func (known *servers) mayListenOn(target netip.AddrPort) bool {
	known.mutex.Lock()
	defer known.mutex.Unlock()
	if !known.ports[target.Port()] {
		return false
	}
	cookie, err := listenerOf(target)
	if err != nil {
		// A kernel that cannot tell says ENOENT too.
		return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EPROTONOSUPPORT)
	}
	return known.cookies[cookie]
}

// socketID is the kernel's inet_diag_sockid.
type socketID struct {
	LocalPort, RemotePort       [2]byte
	LocalAddress, RemoteAddress [16]byte
	Interface                   uint32
	Cookie                      [2]uint32
}

// diagRequest is an inet_diag_req_v2, and diagReply the start of an inet_diag_msg, each after its header.
type diagRequest struct {
	Header           unix.NlMsghdr
	Family, Protocol uint8
	_                [6]byte // extensions and states
	ID               socketID
}

type diagReply struct {
	Header unix.NlMsghdr
	// NegativeErrno is there in an NLMSG_ERROR. Otherwise these bytes hold the family and the state.
	NegativeErrno int32
	ID            socketID
}

// loopbackIndex is the same in every network namespace.
const loopbackIndex = 1

// listenerOf asks the kernel for the cookie of the socket that a connection would reach. See sock_diag(7).
func listenerOf(target netip.AddrPort) (uint64, error) {
	request := diagRequest{
		Header:   unix.NlMsghdr{Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST},
		Family:   unix.AF_INET,
		Protocol: unix.IPPROTO_TCP,
		ID:       socketID{Interface: loopbackIndex, Cookie: [2]uint32{math.MaxUint32, math.MaxUint32}}, // any cookie
	}
	request.Header.Len = uint32(binary.Size(request))
	binary.BigEndian.PutUint16(request.ID.LocalPort[:], target.Port())
	copy(request.ID.LocalAddress[:], target.Addr().AsSlice())
	message, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return 0, err
	}

	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	if _, err := unix.Write(fd, message); err != nil {
		return 0, err
	}
	var reply diagReply
	message = make([]byte, binary.Size(reply))
	if _, err := unix.Read(fd, message); err != nil {
		return 0, err
	}
	if _, err := binary.Decode(message, binary.NativeEndian, &reply); err != nil {
		return 0, err
	}
	if reply.Header.Type == unix.NLMSG_ERROR {
		return 0, unix.Errno(-reply.NegativeErrno)
	}
	return uint64(reply.ID.Cookie[1])<<32 | uint64(reply.ID.Cookie[0]), nil
}
