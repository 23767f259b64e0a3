// Package seccomp refuses the system calls that tests do not need and that attacks on the kernel do.
// Where there is no network namespace, it also keeps the command's sockets on the loopback.
package seccomp

import "unsafe"

// A Network says which internet sockets a filter lets the command make.
type Network int

// The choices, from the strictest.
const (
	// NoSockets is what is left of LoopbackOnly where another program already answers system calls.
	NoSockets Network = iota
	// LoopbackOnly has this process make each socket, tied to the loopback.
	LoopbackOnly
	// AnySocket leaves the network to a namespace, or open.
	AnySocket
)

// A Filter is what Load installs, besides the refusals that always hold.
type Filter struct {
	Network Network
	// Handlers answer calls in the kernel's place.
	Handlers []Handler
}

// Kernel is two system calls that x/sys does not wrap. A raw call could start a process, so only
// package rerun may make one, and it lends us these.
type Kernel struct {
	Seccomp func(operation, flags uintptr, argument unsafe.Pointer) (int, error)
	Ioctl   func(fd int, request uintptr, argument unsafe.Pointer) error
}
