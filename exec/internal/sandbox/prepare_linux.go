package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/record"
)

// Guard keeps other processes of this user out of our memory and environment, and makes orphaned
// descendants ours to reap.
func Guard() error {
	return errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// SupervisorAttr is how the supervisor of a tier must be started.
func SupervisorAttr(tier record.Tier, network bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if tier != record.Namespaces {
		return attr
	}
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS
	if !network {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	if os.Geteuid() != 0 {
		// A child of a non-dumpable process cannot be mapped from outside; see MapSelf.
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE}
		return attr
	}
	attr.UidMappings, attr.GidMappings, attr.GidMappingsEnableSetgroups = everyID("uid_map"), everyID("gid_map"), true
	if text, _ := os.ReadFile("/proc/self/setgroups"); strings.HasPrefix(string(text), "deny") {
		attr.GidMappingsEnableSetgroups = false
	}
	return attr
}

// everyID maps each ID that we have to itself.
func everyID(file string) []syscall.SysProcIDMap {
	var ids []syscall.SysProcIDMap
	text, _ := os.ReadFile("/proc/self/" + file) // without it the clone fails, and says why
	for line := range strings.Lines(string(text)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ids
}

// IsInit reports whether this process is PID 1 of a namespace that the executor made for it.
func IsInit(executor Identity) bool {
	own := Self().PIDNamespace
	return os.Getpid() == 1 && own != "" && executor.PIDNamespace != "" && own != executor.PIDNamespace
}

// MapSelf gives an ordinary user their own IDs in the new user namespace. It must come before Guard.
func MapSelf(executor Identity) error {
	if !IsInit(executor) {
		return errors.New("the supervisor is not in namespaces of its own")
	}
	if executor.UID == 0 {
		return nil
	}
	return hostsAnswer(errors.Join(
		os.WriteFile("/proc/self/setgroups", []byte("deny"), 0),
		os.WriteFile("/proc/self/uid_map", fmt.Appendf(nil, "%[1]d %[1]d 1", executor.UID), 0),
		os.WriteFile("/proc/self/gid_map", fmt.Appendf(nil, "%[1]d %[1]d 1", executor.GID), 0),
	))
}

// Prepare does a tier's whole set-up. In the namespaces tier it replaces this process's root.
func Prepare(spec Spec) (*Box, error) {
	box := newBox(spec)
	held := &box.Protections
	if err := os.MkdirAll(spec.Dirs.Reports(), 0o700); err != nil {
		return nil, err
	}
	if spec.Tier != record.Namespaces {
		held.ProcessTree = SeesChildren()
	}
	if spec.Tier == record.Process {
		return box, nil
	}
	v := newView(spec)
	if spec.Tier == record.Landlock {
		return box, box.fence(v)
	}
	if err := v.enter(); errors.Is(err, ErrContent) {
		return nil, err
	} else if err != nil {
		return nil, hostsAnswer(err)
	}
	if box.mounted = v.sorted(); v.home == spareHome {
		box.Env["HOME"] = v.home
	}
	delete(box.Env, "TMPDIR")
	expireGoTests(box.Env)
	if err := box.scope(); err != nil {
		return nil, err
	}
	*held = record.Protections{
		ProcessTree: true, Checkout: !spec.WriteTree, HostWrites: true, HostMetadata: true, HostReads: true, Signals: true,
		Network: !spec.Network, HostSockets: (!spec.Network || box.LandlockABI >= abiScopes) && (!spec.WriteTree || box.LandlockABI >= abiSockets),
	}
	if spec.Network {
		return box, nil
	}
	return box, raiseLoopback()
}

// Dismantle takes the namespaces tier's mounts away, which would keep their directories from being removed.
func (b *Box) Dismantle() {
	for _, path := range b.mounted {
		_ = unix.Unmount(path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW) // it may have gone with its parent
	}
}

// expireGoTests does to our layer of Go's cache what `go clean -testcache` does, for all time, so
// that tests behind a wrapper such as make really run. Without a cache there is nothing to expire.
func expireGoTests(env Env) {
	f, err := os.OpenFile(goCache.locate(env)+"/testexpire.txt", os.O_WRONLY|os.O_CREATE|os.O_TRUNC|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o666)
	if err == nil {
		_, _ = fmt.Fprintln(f, int64(1)<<62)
		f.Close()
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
