//go:build amd64 || arm64

package metadata

import (
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox/privileges"
)

// capabilities are a thread's sets, in two halves of 32 bits.
type capabilities [2]unix.CapUserData

// thisThread stands for a thread's id in capget and capset.
const thisThread = 0

func capabilitiesOf(thread int) (capabilities, error) {
	var held capabilities
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3, Pid: int32(thread)}, &held[0])
	return held, err
}

func (c capabilities) set() error {
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &c[0])
}

// takeCapabilitiesOf leaves this thread, which must be locked, no effective capability that the caller lacks.
// Its user and groups are the caller's already, since a run cannot change those.
func takeCapabilitiesOf(caller int) (restore func(), err error) {
	ours, err := capabilitiesOf(thisThread)
	if err != nil {
		return nil, err
	}
	theirs, err := capabilitiesOf(caller)
	if err != nil {
		return nil, err
	}
	lowered := ours
	lowered[0].Effective = 0
	lowered[1].Effective = 0
	if os.Geteuid() == 0 {
		// A caller in a user namespace of its own shows more, but those count only in there.
		lowered[0].Effective = ours[0].Effective & theirs[0].Effective & privileges.FileCapabilities
	}
	// Should restoring fail, the thread only has less.
	return func() { _ = ours.set() }, lowered.set()
}

// canReadCallers is false where Yama, or a seccomp profile, keeps us out of our descendants' memory.
func canReadCallers() bool {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // a kernel without Yama has none
	switch strings.TrimSpace(string(scope)) {
	case "2":
		ours, err := capabilitiesOf(thisThread)
		if err != nil || ours[0].Effective&(1<<unix.CAP_SYS_PTRACE) == 0 {
			return false
		}
	case "3":
		return false
	}
	sample := new(byte)
	to := []unix.Iovec{{Base: sample, Len: 1}}
	from := []unix.RemoteIovec{{Base: uintptr(unsafe.Pointer(sample)), Len: 1}}
	_, err := unix.ProcessVMReadv(os.Getpid(), to, from, 0)
	return err == nil
}
