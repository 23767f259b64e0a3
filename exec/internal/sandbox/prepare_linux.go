package sandbox

import (
	"maps"
	"os"
	"os/user"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// hostUserNamespace is the kernel's fixed name for its first user namespace.
const hostUserNamespace = "user:[4026531837]"

// Prepare does a tier's whole set-up. In the namespaces tier it replaces this process's root.
func Prepare(spec Spec) (*Box, error) {
	if err := os.MkdirAll(spec.Dirs.Reports(), 0o700); err != nil {
		return nil, err
	}
	switch spec.Tier {
	case record.Namespaces:
		return prepareNamespaces(spec)
	case record.Landlock:
		return prepareLandlock(spec)
	default:
		return prepareProcess(spec)
	}
}

func prepareNamespaces(spec Spec) (*Box, error) {
	h := thisHost()
	planned := make(chan view, 1)
	go func() { planned <- planView(spec, h) }()
	forbidUserNamespaces()
	if !spec.Network {
		if err := raiseLoopback(); err != nil {
			return nil, hostsAnswer(err)
		}
	}
	root := &newRoot{spec: spec, host: h, mounts: map[string]int{}, sheets: map[string]string{}}
	if err := root.begin(); err != nil {
		return nil, err
	}
	root.view = <-planned

	b := newBox(spec)
	b.Env = maps.Clone(root.view.env)
	delete(b.Env, "TMPDIR")
	if account, err := user.LookupId(strconv.Itoa(os.Geteuid())); err != nil || account.HomeDir != b.Env["HOME"] {
		b.tellJavaOfHome()
	}
	if err := root.enter(); err != nil {
		return nil, err
	}
	b.mounted = slices.Sorted(maps.Keys(root.mounts))
	if spec.Stage == Testing {
		expireGoTests(openInView, locate(b.Env, toolchain.GoBuildCache.Variable, toolchain.GoBuildCache.Path))
	}
	if err := b.scope(root.writable); err != nil {
		return nil, err
	}
	sharesAbstractSockets := spec.Network && b.LandlockABI < abiScopes
	sharesSocketFiles := spec.writesInPlace() && b.LandlockABI < abiSockets
	b.Protections = record.Protections{
		ProcessTree:  true,
		Checkout:     !spec.writesInPlace(),
		HostWrites:   true,
		HostMetadata: true,
		HostReads:    true,
		Network:      !spec.Network,
		HostSockets:  !sharesAbstractSockets && !sharesSocketFiles,
		Signals:      true,
	}
	return b, nil
}

// forbidUserNamespaces closes the commonest way into the kernel's bugs, which seccomp cannot see in
// clone3's arguments. The setting belongs to the supervisor's own user namespace.
func forbidUserNamespaces() {
	own, err := os.Readlink("/proc/self/ns/user")
	if err == nil && own != hostUserNamespace && os.Getpid() == 1 {
		_ = os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0) // a container may forbid it
	}
}

// Dismantle takes the namespaces tier's mounts away, which would keep their directories from being removed.
func (b *Box) Dismantle() {
	for _, path := range b.mounted {
		_ = unix.Unmount(path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW) // it may have gone with its parent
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
