//go:build amd64 || arm64

package seccomp

import (
	"bytes"
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Valid fails with ENOENT if the caller no longer waits. Otherwise Thread has named the caller all along.
func (n Notification) Valid() error {
	return n.listener.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&n.id))
}

// Read copies the caller's memory. It fails with EFAULT for a bad address, and with EPERM if the caller is not
// dumpable and we lack CAP_SYS_PTRACE.
func (n Notification) Read(address uint64, size int) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	data := make([]byte, size)
	ours := []unix.Iovec{{Base: &data[0], Len: uint64(size)}}
	theirs := []unix.RemoteIovec{{Base: uintptr(address), Len: size}}
	copied, err := unix.ProcessVMReadv(n.Thread, ours, theirs, 0)
	if err != nil {
		return nil, err
	}
	if copied < size {
		return nil, unix.EFAULT
	}
	return data, n.Valid()
}

// ReadString copies a C string. It fails as Read does, and with ENAMETOOLONG if no NUL is among limit bytes.
func (n Notification) ReadString(address uint64, limit int) (string, error) {
	pageSize := uint64(os.Getpagesize())
	var text []byte
	for len(text) < limit {
		next := address + uint64(len(text))
		// The page after the string's end may not be mapped.
		part, err := n.Read(next, min(int(pageSize-next%pageSize), limit-len(text)))
		if err != nil {
			return "", err
		}
		part, _, ended := bytes.Cut(part, []byte{0})
		text = append(text, part...)
		if ended {
			return string(text), nil
		}
	}
	return "", unix.ENAMETOOLONG
}

// Reply ends the call with 0 if the result is nil, and otherwise with its errno, or EPERM if it has none.
func (n Notification) Reply(result error) {
	r := response{id: n.id}
	if result != nil {
		errno, ok := errors.AsType[unix.Errno](result)
		if !ok {
			errno = unix.EPERM
		}
		r.negativeErrno = -int32(errno)
	}
	n.send(r)
}

// leaveToKernel has the call made after all. It is for calls that need no check.
func (n Notification) leaveToKernel() {
	n.send(response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

func (n Notification) send(r response) {
	// It fails if the caller is no longer waiting.
	_ = n.listener.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r))
}

// replyWithFile ends the call with a new descriptor for our fd. Only the thread that serves may call it.
func (n Notification) replyWithFile(fd int, openFlags uint32) {
	add := addFD{id: n.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, ourFD: uint32(fd), openFlags: openFlags}
	if err := n.listener.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&add)); err != nil {
		n.Reply(err)
	}
}
