//go:build amd64 || arm64

package seccomp

import (
	"errors"
	"math"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification, response and addFD are the kernel's seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type notification struct {
	id        uint64
	thread    uint32
	_         uint32 // flags
	call      uint32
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

// A listener receives the calls that the filter passes to us. Without it they fail with ENOSYS.
type listener struct {
	kernel       Kernel
	servesNobody bool
	// closing keeps a late reply from using fd once its number may name another file.
	closing sync.RWMutex
	fd      int
}

// serve returns when the last filtered process is gone.
func (l *listener) serve(handlers []Handler) {
	defer l.close()
	if blockSignals() != nil {
		return
	}
	answers := map[uint32]func(Notification){}
	for _, handler := range handlers {
		answers[handler.Call] = handler.Answer
	}
	for l.await() {
		var n notification
		if l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) != nil {
			continue // the caller was interrupted
		}
		call := Notification{Thread: int(n.thread), Call: n.call, Arguments: n.arguments, id: n.id, listener: l}
		if l.servesNobody {
			l.asCaller(call, answers[n.call])
		} else {
			answers[n.call](call)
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

func (l *listener) await() bool {
	for {
		events := []unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}}
		if _, err := unix.Poll(events, -1); !errors.Is(err, unix.EINTR) {
			return events[0].Revents&unix.POLLHUP == 0 && err == nil
		}
	}
}

func (l *listener) ioctl(request uintptr, argument unsafe.Pointer) error {
	l.closing.RLock()
	defer l.closing.RUnlock()
	for {
		if err := l.kernel.Ioctl(l.fd, request, argument); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (l *listener) close() {
	l.closing.Lock()
	defer l.closing.Unlock()
	unix.Close(l.fd)
	l.fd = -1
}
