package namespaces

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/hostname"
	"fornax-acquire-exec/internal/fspath"
)

// describeOwnNetwork makes the system's files agree with a network namespace that has only a loopback.
func (r *newRoot) describeOwnNetwork() error {
	if r.view.Network || r.view.NoToolchains {
		return nil
	}
	if err := r.mountHosts(); err != nil {
		return fmt.Errorf("giving the host's name an address: %w", err)
	}
	return r.mountInterfaces()
}

// mountHosts covers the hosts file, unless the host's name already leads to the loopback.
func (r *newRoot) mountHosts() error {
	path := fspath.Real(hostname.HostsFile)
	hosts, err := hostname.Read()
	isPublic := err == nil && r.view.Shows(path) && fspath.LookAt(path).Mode&unix.S_IROTH != 0
	if !isPublic {
		return nil
	}
	text := hosts.OnLoopback()
	if text == hosts.Text {
		return nil
	}
	own := r.inMemory("/.hosts")
	if err := os.WriteFile(own, []byte(text), 0o644); err != nil {
		return err
	}
	if err := os.Chmod(own, 0o644); err != nil { // whatever the umask
		return err
	}
	return r.add(path, false, func(string) (int, error) { return bind(own, readOnlyMount) })
}

// mountInterfaces shows the part of a new sysfs that lists this namespace's interfaces. The rest has serial numbers
// and firmware tables, which root's child could read.
func (r *newRoot) mountInterfaces() error {
	sysfs, err := newMount("sysfs", readOnlyMount|unix.MOUNT_ATTR_NOEXEC)
	if err != nil {
		return r.borrowLoopback()
	}
	place := r.inMemory("/.sys")
	if err := attach(sysfs, place); err != nil {
		return err
	}
	for _, path := range []string{sandbox.Interfaces, sandbox.VirtualInterfaces} {
		part := sandbox.Rebase(path, "/sys", place)
		if err := r.add(path, false, func(string) (int, error) { return bind(part, readOnlyMount) }); err != nil {
			return err
		}
	}
	return nil
}

// borrowLoopback is for a container that masks a part of /sys, where the kernel gives no new one. The host's
// loopback differs from ours only in its counters.
func (r *newRoot) borrowLoopback() error {
	const loopback = sandbox.VirtualInterfaces + "/lo"
	if !fspath.LookAt(loopback).Found {
		return nil
	}
	return r.add(sandbox.Interfaces+"/lo", false, func(string) (int, error) { return bind(loopback, readOnlyMount) })
}
