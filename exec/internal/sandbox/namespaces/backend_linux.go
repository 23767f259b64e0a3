// Package namespaces is the backend of the full tier: new user, PID, mount, IPC, UTS and network
// namespaces, with a root that is put together from the view.
package namespaces

import (
	"maps"
	"os"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/gocache"
	"fornax-acquire-exec/exec/internal/sandbox/landlock"
	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// hostUserNamespace is the kernel's fixed name for its first user namespace.
const hostUserNamespace = "user:[4026531837]"

// isolatedCapabilities let root's child act as other users and bind low ports, in namespaces of its own.
const isolatedCapabilities = 1<<unix.CAP_FSETID | 1<<unix.CAP_KILL | 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID |
	1<<unix.CAP_NET_BIND_SERVICE

// Backend is a sandbox.Backend.
type Backend struct{}

// Traits has all that namespaces give.
func (Backend) Traits() sandbox.Traits {
	return sandbox.Traits{OwnLoopback: true, OwnSharedMemory: true, PIDNamespace: true, KeepsCheckoutPath: true}
}

// Prepare replaces this process's root with the view.
func (Backend) Prepare(view sandbox.View) (*sandbox.Confinement, error) {
	forbidUserNamespaces()
	if !view.Network {
		if err := raiseLoopback(); err != nil {
			return nil, sandbox.AsRefusal(err)
		}
	}
	c := sandbox.NewConfinement(view.Spec)
	maps.Copy(c.Moved, view.Moved)
	c.Moved["TMPDIR"] = ""
	if home, moved := view.Moved["HOME"]; moved {
		c.SetJavaProperty("user.home", home)
	}

	root := &newRoot{view: view, mounts: map[string]int{}, shared: map[string]string{}}
	if err := root.enter(); err != nil {
		return nil, err
	}
	c.Unmount = root.unmount
	if err := view.WriteGitIdentity(openInView, view.Home); err != nil {
		return nil, err
	}
	if view.Stage == sandbox.Testing {
		goCache := toolchain.GoBuildCache
		gocache.ExpireTests(openInView, sandbox.Locate(view.Env, goCache.Variable, goCache.Path))
	}
	if err := landlock.Scope(c, root.writable); err != nil {
		return nil, err
	}
	c.Capabilities = isolatedCapabilities
	c.Seccomp = true
	c.Sockets = seccomp.AnySocket
	sharesAbstractSockets := view.Network && c.LandlockABI < landlock.ABIScopes
	sharesSocketFiles := view.WritesInPlace() && c.LandlockABI < landlock.ABISockets
	c.Protections = record.Protections{
		ProcessTree:  true,
		Checkout:     !view.WritesInPlace(),
		HostWrites:   true,
		HostMetadata: true,
		HostReads:    true,
		Network:      !view.Network,
		HostSockets:  !sharesAbstractSockets && !sharesSocketFiles,
		Signals:      true,
	}
	return c, nil
}

// forbidUserNamespaces closes the commonest way into the kernel's bugs, which seccomp cannot see in
// clone3's arguments. The setting belongs to the supervisor's own user namespace.
func forbidUserNamespaces() {
	own, err := os.Readlink("/proc/self/ns/user")
	if err == nil && own != hostUserNamespace && os.Getpid() == 1 {
		_ = os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0) // a container may forbid it
	}
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return os.NewSyscallError("raising the loopback", unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request))
}
