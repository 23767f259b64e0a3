package namespaces

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"fornax-acquire-exec/exec/internal/sandbox"

	"golang.org/x/sys/unix"
)

// supervisorCaps are what an ordinary user's supervisor needs in its own namespaces.
var supervisorCaps = []uintptr{
	unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE, unix.CAP_SYS_RESOURCE,
	unix.CAP_NET_BIND_SERVICE,
}

// SupervisorAttr starts the supervisor as PID 1 of new namespaces.
func (Backend) SupervisorAttr(network bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS
	if !network {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	if os.Geteuid() != 0 {
		// A child of a non-dumpable process cannot be mapped from outside; see Enter.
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

// Enter gives an ordinary user their own IDs in the new user namespace. It must come before privileges.Guard.
func (Backend) Enter(executor sandbox.Identity) error {
	if !sandbox.IsInit(executor) {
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
			return sandbox.AsRefusal(err)
		}
	}
	return nil
}

// StartError is ErrRefused if the host gives no namespaces.
func (Backend) StartError(err error) error {
	// ENOSPC is also the answer when the namespaces are allowed and all in use for now.
	if errors.Is(err, syscall.ENOSPC) && namespacesTurnedOff() {
		return sandbox.Refusal(err)
	}
	return sandbox.AsRefusal(err)
}

func namespacesTurnedOff() bool {
	return slices.ContainsFunc([]string{"user", "mnt", "pid", "net", "ipc", "uts"}, func(kind string) bool {
		limit, _ := os.ReadFile("/proc/sys/user/max_" + kind + "_namespaces") // unread is not off
		return strings.TrimSpace(string(limit)) == "0"
	})
}
