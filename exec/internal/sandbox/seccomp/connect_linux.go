//go:build amd64 || arm64

package seccomp

import (
	"encoding/binary"
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// familySize and maxAddressSize are those of sa_family_t and sockaddr_storage.
	familySize     = 2
	maxAddressSize = 128
	// retryInterval is how often a blocking connect is tried again while the listener's backlog is full.
	retryInterval = 5 * time.Millisecond
)

// connect makes the caller's connect for it, and blocks as that would.
func (b *broker) connect(n Notification) error {
	s, err := b.copies.borrow(n)
	if errors.Is(err, unix.EISCONN) && isNetlink(descriptorLink(n)) {
		return connectNetlink(n)
	}
	if err != nil {
		return err
	}
	defer unix.Close(s.fd)
	address, err := readAddress(n)
	if err != nil {
		return err
	}
	switch family := int(binary.NativeEndian.Uint16(address)); {
	case family == unix.AF_UNSPEC:
		return b.disconnect(s)
	case family != s.family:
		return unix.EAFNOSUPPORT
	case family == unix.AF_UNIX:
		err = b.connectUnix(n, s, address)
	default:
		err = b.connectIPv4(n, s, address)
	}
	if s.settle() {
		b.copies.release(s)
	}
	return err
}

// readAddress copies the address of a bind or a connect.
func readAddress(n Notification) ([]byte, error) {
	size := n.Int(2)
	if size < familySize || size > maxAddressSize {
		return nil, unix.EINVAL
	}
	return n.Read(n.Arguments[1], size)
}

func isNetlink(link string) bool {
	var name [32]byte
	_, err := unix.Getxattr(link, "system.sockprotoname", name[:])
	return err == nil && unix.ByteSliceToString(name[:]) == "NETLINK"
}

// connectNetlink admits only the kernel as the peer. A netlink socket sends there from the start, so nothing need
// be done. We hold no copy of one, since a socket that we made would carry our capabilities.
func connectNetlink(n Notification) error {
	address, err := readAddress(n)
	if err != nil {
		return err
	}
	var peer unix.RawSockaddrNetlink
	if _, err := binary.Decode(address, binary.NativeEndian, &peer); err != nil || peer.Family != unix.AF_NETLINK {
		return unix.EINVAL
	}
	if peer.Pid != 0 || peer.Groups != 0 {
		return unix.EPERM
	}
	return nil
}

func (b *broker) disconnect(s socket) error {
	return b.kernel.Connect(s.fd, make([]byte, unix.SizeofSockaddrInet4)) // AF_UNSPEC is 0
}

// startConnection does not block. The flag for that is shared with the caller's descriptors, so it is put back.
// A caller that clears it in between makes us wait, which costs the run one of its pending connects.
func (b *broker) startConnection(s socket, address []byte) error {
	if blocks(s) {
		if err := unix.SetNonblock(s.fd, true); err != nil {
			return err
		}
		defer func() { _ = unix.SetNonblock(s.fd, false) }() // it has just worked
	}
	return b.kernel.Connect(s.fd, address)
}

func blocks(s socket) bool {
	flags, err := unix.FcntlInt(uintptr(s.fd), unix.F_GETFL, 0)
	return err == nil && flags&unix.O_NONBLOCK == 0
}

func isPending(err error) bool {
	return errors.Is(err, unix.EINPROGRESS) || errors.Is(err, unix.EALREADY) || errors.Is(err, unix.EAGAIN)
}

// awaitConnection tries once if the socket does not block. Otherwise it goes on until there is an outcome,
// the socket's timeout has passed, or the caller is gone.
func awaitConnection(n Notification, s socket, try func() error) error {
	tryAlone := func() error {
		s.connecting.Lock()
		defer s.connecting.Unlock()
		return try()
	}
	first := tryAlone()
	if !isPending(first) || !blocks(s) {
		return first
	}
	limit, err := unix.GetsockoptTimeval(s.fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO)
	if err != nil {
		return err
	}
	timeout := time.Duration(limit.Nano())
	for began := time.Now(); timeout == 0 || time.Since(began) < timeout; time.Sleep(retryInterval) {
		if err := tryAlone(); !isPending(err) {
			return err
		}
		if err := n.Valid(); err != nil {
			return err
		}
	}
	return first
}
