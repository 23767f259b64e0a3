//go:build amd64 || arm64

package seccomp

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Supported is true: there is a filter for this system.
const Supported = true

// Load filters the calling thread and all that it starts, for good. The thread must be locked, and have
// no_new_privs. It returns the Network that holds, which is never more open than the one asked for.
func Load(kernel Kernel, network Network) (Network, error) {
	if network != LoopbackOnly {
		_, err := install(kernel, network, 0)
		return network, err
	}
	// With the second flag, a signal cannot interrupt a call that we have begun to answer. It needs Linux 5.19.
	listener, err := install(kernel, network,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		listener, err = install(kernel, network, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if errors.Is(err, unix.EBUSY) { // a process can have only one listener, and a container's runtime has it
		return Load(kernel, NoSockets)
	}
	if err != nil {
		return network, err
	}
	go broker{kernel: kernel, listener: listener}.serve()
	return network, nil
}

func install(kernel Kernel, network Network, flags uintptr) (listener int, err error) {
	// Without this flag, kernels before 5.16 slow every filtered process down to guard it against its own code.
	flags |= unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	listener, err = kernel.Seccomp(unix.SECCOMP_SET_MODE_FILTER, flags, unsafe.Pointer(program(network).forKernel()))
	return listener, os.NewSyscallError("seccomp", err)
}
