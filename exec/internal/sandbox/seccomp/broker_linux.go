//go:build amd64 || arm64

package seccomp

import (
	"errors"
	"math"
	"net/netip"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification, response and addFD are the kernel's seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type notification struct {
	id        uint64
	thread    uint32
	_         uint32 // flags
	call      int32
	_         uint32 // architecture, which the filter has checked
	_         uint64 // instruction pointer
	arguments [6]uint64
}

type response struct {
	id            uint64
	_             int64 // value
	negativeErrno int32
	flags         uint32
}

type addFD struct {
	id        uint64
	flags     uint32
	ourFD     uint32
	_         uint32 // the number that it should get
	openFlags uint32
}

// A broker answers the calls that a LoopbackOnly filter passes to us. Without it they fail with ENOSYS.
type broker struct {
	kernel   Kernel
	listener int
}

// serve returns when the last filtered process is gone.
func (b broker) serve() {
	defer unix.Close(b.listener)
	if blockSignals() != nil {
		return
	}
	for b.await() {
		var n notification
		if b.kernel.Ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) != nil {
			continue // the caller was interrupted
		}
		switch n.call {
		case unix.SYS_SOCKET:
			b.answerSocket(n)
		case unix.SYS_CONNECT:
			b.answerConnect(n)
		default:
			b.refuse(n, unix.ENOSYS)
		}
	}
}

// blockSignals takes a thread that no signal interrupts. Adding a descriptor also answers the call, so one that
// is cut short cannot safely be made again.
func blockSignals() error {
	runtime.LockOSThread()
	var all unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = math.MaxUint64
	}
	return unix.PthreadSigmask(unix.SIG_BLOCK, &all, nil)
}

func (b broker) await() bool {
	for {
		events := []unix.PollFd{{Fd: int32(b.listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(events, -1); !errors.Is(err, unix.EINTR) {
			return events[0].Revents&unix.POLLHUP == 0 && err == nil
		}
	}
}

// answerSocket reads only registers, which the caller cannot change meanwhile.
func (b broker) answerSocket(n notification) {
	kind := int(int32(n.arguments[1]))
	protocol := int(int32(n.arguments[2]))
	fd, err := loopbackSocket(kind, protocol)
	if err != nil {
		b.refuse(n, err)
		return
	}
	defer unix.Close(fd)
	add := addFD{
		id:        n.id,
		flags:     unix.SECCOMP_ADDFD_FLAG_SEND,
		ourFD:     uint32(fd),
		openFlags: uint32(kind & unix.SOCK_CLOEXEC),
	}
	if err := b.kernel.Ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&add)); err != nil {
		b.refuse(n, err)
	}
}

// answerConnect is a courtesy and no guard, since the caller can change the address once we have read it.
// The socket cannot leave the host in any case, but it would take minutes to say so.
func (b broker) answerConnect(n notification) {
	var address unix.RawSockaddrInet4
	ours := []unix.Iovec{{Base: (*byte)(unsafe.Pointer(&address)), Len: unix.SizeofSockaddrInet4}}
	theirs := []unix.RemoteIovec{{Base: uintptr(n.arguments[1]), Len: unix.SizeofSockaddrInet4}}
	_, err := unix.ProcessVMReadv(int(n.thread), ours, theirs, 0)
	target := netip.AddrFrom4(address.Addr)
	isLocal := target.IsLoopback() || target.IsUnspecified()
	if err == nil && address.Family == unix.AF_INET && !isLocal {
		b.refuse(n, unix.ENETUNREACH)
		return
	}
	b.send(response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

func (b broker) refuse(n notification, cause error) {
	errno, ok := errors.AsType[unix.Errno](cause)
	if !ok {
		errno = unix.EPERM
	}
	b.send(response{id: n.id, negativeErrno: -int32(errno)})
}

func (b broker) send(r response) {
	// It fails if the caller is no longer waiting.
	_ = b.kernel.Ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r))
}
