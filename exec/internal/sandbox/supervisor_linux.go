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
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// supervisorCaps are what an ordinary user's supervisor needs in its own namespaces.
var supervisorCaps = []uintptr{
	unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE, unix.CAP_SYS_RESOURCE,
	unix.CAP_NET_BIND_SERVICE,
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
		attr.AmbientCaps = supervisorCaps
		return attr
	}
	attr.UidMappings = everyID("uid_map")
	attr.GidMappings = everyID("gid_map")
	setgroups, _ := os.ReadFile("/proc/self/setgroups") // as with the maps
	attr.GidMappingsEnableSetgroups = !strings.HasPrefix(string(setgroups), "deny")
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
	for _, file := range []struct{ name, text string }{
		{"setgroups", "deny"},
		{"uid_map", fmt.Sprintf("%[1]d %[1]d 1", executor.UID)},
		{"gid_map", fmt.Sprintf("%[1]d %[1]d 1", executor.GID)},
	} {
		if err := os.WriteFile("/proc/self/"+file.name, []byte(file.text), 0); err != nil {
			return hostsAnswer(err)
		}
	}
	return nil
}
