//go:build amd64 || arm64

package seccomp

import (
	"errors"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Supported is true: there is a filter for this system.
const Supported = true

// Load filters the calling thread and all that it starts, for good. The thread must be locked, and have
// no_new_privs. A process can have only one listener, and a container's runtime may have it. Then answering is
// false: the handlers' calls are left to the kernel, and LoopbackOnly has become NoSockets.
func Load(kernel Kernel, filter Filter) (answering bool, err error) {
	handlers := filter.Handlers
	if filter.Network == LoopbackOnly {
		handlers = slices.Concat(handlers, newBroker(kernel, filter.Reach).handlers())
	}
	if filter.SharesProcesses {
		handlers = slices.Concat(handlers, schedulingHandlers())
	}
	rules := program(filter, handlers)
	if len(handlers) == 0 {
		_, err := install(kernel, rules, 0)
		return false, err
	}
	// With the second flag, a signal cannot interrupt a call that we have begun to answer. It needs Linux 5.19.
	fd, err := install(kernel, rules, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		fd, err = install(kernel, rules, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if errors.Is(err, unix.EBUSY) {
		if filter.Network == LoopbackOnly {
			filter.Network = NoSockets
		}
		_, err := install(kernel, program(filter, nil), 0)
		return false, err
	}
	if err != nil {
		return false, err
	}
	go (&listener{kernel: kernel, fd: fd, servesNobody: filter.ServesNobody}).serve(handlers)
	return true, nil
}

func install(kernel Kernel, rules code, flags uintptr) (listener int, err error) {
	// Without this flag, kernels before 5.16 slow every filtered process down to guard it against its own code.
	flags |= unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	listener, err = kernel.Seccomp(unix.SECCOMP_SET_MODE_FILTER, flags, unsafe.Pointer(rules.forKernel()))
	return listener, os.NewSyscallError("seccomp", err)
}
