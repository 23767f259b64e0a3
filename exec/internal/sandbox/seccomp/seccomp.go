// Package seccomp refuses the system calls that tests do not need and that attacks on the kernel do.
// Where there is no network namespace, it also keeps the command's sockets from all but each other.
package seccomp

import (
	"net/netip"
	"unsafe"
)

// Nobody is the user and the group of a service that refuses to run as root.
const Nobody = 65534

// A Network says which internet sockets a filter lets the command make.
type Network int

// The choices, from the strictest.
const (
	// NoSockets is what is left of LoopbackOnly where another program already answers system calls.
	NoSockets Network = iota
	// LoopbackOnly has this process make and connect each socket, within a Reach.
	LoopbackOnly
	// AnySocket leaves the network to a namespace, or open.
	AnySocket
)

// A Filter is what Load installs, besides the refusals that always hold.
type Filter struct {
	Network Network
	// Reach is for LoopbackOnly.
	Reach Reach
	// SharesProcesses is set where no PID namespace keeps the command from naming the host's processes.
	SharesProcesses bool
	// ServesNobody is set if root will start a process as the user Nobody.
	ServesNobody bool
	// Handlers answer calls in the kernel's place.
	Handlers []Handler
}

// Reach is what a run may connect to, besides its own TCP and abstract listeners.
type Reach struct {
	// Ports are TCP ports of the host's 127.0.0.1.
	Ports []uint16
	// OwnName are the outward addresses of the host's name. To bind and connect, each stands for hostname.Loopback.
	OwnName []netip.Addr
	// OpenSocket decides on socket files.
	OpenSocket SocketOpener
}

// A SocketOpener returns an O_PATH descriptor for the file at a caller's path, or the error that connect should give.
type SocketOpener func(n Notification, path string) (fd int, err error)

// Kernel is the system calls that x/sys does not wrap, or not for every argument. A raw call could start
// a process, so only package rerun may make one, and it lends us these.
type Kernel struct {
	Seccomp func(operation, flags uintptr, argument unsafe.Pointer) (int, error)
	Ioctl   func(fd int, request uintptr, argument unsafe.Pointer) error
	// Connect and Getsockname have an address as the bytes of a sockaddr.
	Connect     func(fd int, address []byte) error
	Getsockname func(fd int) ([]byte, error)
	Getsockopt  func(fd, level, option int, value unsafe.Pointer, size uintptr) error
	// SetRealIDs changes those of the calling thread alone.
	SetRealIDs func(uid, gid int) error
}
