// Package privileges takes from the thread that starts a command all that the command must not have.
package privileges

import (
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
)

// Drop confines the calling thread and all that it starts, for good, and adds what then holds to c's
// protections. The thread must be locked, and must end once it has started the command.
func Drop(c *sandbox.Confinement, kernel seccomp.Kernel) error {
	if err := restrict(c.Restrictions); err != nil {
		return err
	}
	held := &c.Protections
	held.HostLoopback = new(held.Network)
	held.SystemCalls = new(false)
	if !c.Seccomp || !seccomp.Supported {
		return nil
	}
	filter := seccomp.Filter{Network: c.Sockets, Reach: c.Reach, SharesProcesses: c.SharesProcesses}
	filter.ServesNobody = c.StartsNobody
	for _, guard := range c.Guards {
		filter.Handlers = append(filter.Handlers, guard.Handlers...)
	}
	answering, err := seccomp.Load(kernel, filter)
	if err != nil {
		return err
	}
	held.SystemCalls = new(true)
	if c.Sockets != seccomp.AnySocket {
		held.Network = true
		held.HostLoopback = new(true)
		held.HostSockets = held.HostSockets || answering
	}
	if answering {
		for _, guard := range c.Guards {
			guard.InForce(held)
		}
	}
	return nil
}
