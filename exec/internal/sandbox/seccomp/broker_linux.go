//go:build amd64 || arm64

package seccomp

import (
	"bytes"

	"golang.org/x/sys/unix"
)

// maxPending bounds the connects under way. Each holds two descriptors, and may hold a thread.
const maxPending = 1024

// A broker makes and connects the sockets of a run that shares the host's network.
//
// The kernel never makes a connect of the run's, whatever its family: a thread can swap the descriptor as well as
// the address. The broker connects its own copy of the socket, to its own copy of the address.
type broker struct {
	kernel  Kernel
	reach   Reach
	copies  *copies
	servers *servers
	// pending has an element for each connect under way.
	pending chan struct{}
}

func newBroker(kernel Kernel, reach Reach) *broker {
	servers := newServers()
	copies := newCopies(servers)
	pending := make(chan struct{}, min(copies.limit/4, maxPending))
	return &broker{kernel: kernel, reach: reach, copies: copies, servers: servers, pending: pending}
}

func (b *broker) handlers() []Handler {
	families := &Condition{Argument: 0, OneOf: []uint32{unix.AF_INET, unix.AF_UNIX}}
	return []Handler{
		{Call: unix.SYS_SOCKET, Only: families, Answer: b.answerSocket},
		{Call: unix.SYS_BIND, Answer: b.answerBind},
		{Call: unix.SYS_LISTEN, Answer: b.answerListen},
		{Call: unix.SYS_CONNECT, Answer: b.answerConnect},
	}
}

func (b *broker) answerSocket(n Notification) {
	s, err := newSocket(n.Int(0), n.Int(1), n.Int(2))
	if err != nil {
		n.Reply(err)
		return
	}
	handOver := func() { n.replyWithFile(s.fd, uint32(n.Int(1)&unix.SOCK_CLOEXEC)) }
	if err := b.copies.keep(s, n.Thread, handOver); err != nil {
		unix.Close(s.fd)
		n.Reply(err)
	}
}

func (b *broker) answerConnect(n Notification) {
	select {
	case b.pending <- struct{}{}:
		go func() {
			err := b.connect(n)
			<-b.pending
			n.Reply(err)
		}()
	default:
		n.Reply(unix.ENOBUFS)
	}
}

// answerBind guards nothing. It sees to it that no copy of ours holds an address that the run has given up.
func (b *broker) answerBind(n Notification) {
	wanted, _ := readAddress(n) // the kernel will report a bad one
	isOwnName := b.redirectOwnName(wanted)
	b.copies.sweepBound(func(k *kept) bool { return b.occupies(k.socket, wanted) })
	s, err := b.copies.borrow(n)
	if err != nil {
		n.leaveToKernel()
		return
	}
	defer unix.Close(s.fd)
	b.copies.noteBound(s, n)
	if isOwnName {
		n.Reply(bindOwnName(s, wanted))
		return
	}
	n.leaveToKernel()
}

// occupies reports whether a socket has the port or the abstract name of an address.
func (b *broker) occupies(s socket, address []byte) bool {
	const familyAndPort = 4
	held, err := b.kernel.Getsockname(s.fd)
	if err != nil {
		return false
	}
	if s.family == unix.AF_INET {
		return bytes.HasPrefix(address, held[:familyAndPort])
	}
	return bytes.Equal(address, held)
}

// answerListen guards nothing. It lets go of a socket that will not connect, so that it closes when the run closes it.
func (b *broker) answerListen(n Notification) {
	s, err := b.copies.borrow(n)
	if err != nil {
		n.leaveToKernel()
		return
	}
	if s.family == unix.AF_UNIX {
		if !isAbstract(b.unixName(s)) { // see connectAbstract
			b.copies.release(s)
		}
		unix.Close(s.fd)
		n.leaveToKernel() // so that its clients learn the server's process id, and not ours
		return
	}
	err = unix.Listen(s.fd, n.Int(1)) // which may be what gives it a port
	if err == nil {
		b.copies.release(s)
	}
	unix.Close(s.fd)
	n.Reply(err)
}
