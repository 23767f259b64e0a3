package sandbox

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/record"
)

const (
	// fileCapabilities let root's child work on other users' files, as tests that root runs expect.
	fileCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	// isolatedCapabilities let it act as other users and bind low ports, in namespaces of its own.
	isolatedCapabilities = 1<<unix.CAP_FSETID | 1<<unix.CAP_KILL | 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID |
		1<<unix.CAP_NET_BIND_SERVICE
)

// Restrict confines the calling thread and all that it starts, for good. The thread must be locked,
// and must end once it has started the command.
func (b *Box) Restrict() error {
	// A keyring of its own, since the session's may hold the user's keys. Containers forbid keyrings.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
	if err := dropCapabilities(keptCapabilities(b.Tier)); err != nil {
		return fmt.Errorf("dropping privileges: %w", err)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("dropping privileges: no_new_privs: %w", err)
	}
	return b.enforce()
}

func keptCapabilities(tier record.Tier) uint32 {
	switch {
	case os.Geteuid() != 0:
		return 0
	case tier == record.Namespaces:
		return fileCapabilities | isolatedCapabilities
	}
	return fileCapabilities
}

// dropCapabilities leaves this thread only those of keep that it has.
func dropCapabilities(keep uint32) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	keep &= held[0].Permitted
	for capability := range uintptr(unix.CAP_LAST_CAP + 1) {
		if uint64(keep)&(1<<capability) == 0 {
			// Not everyone may do this. no_new_privs keeps what is dropped below from coming back anyway.
			_ = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		}
	}
	kept := [2]unix.CapUserData{{Effective: keep, Permitted: keep}}
	return os.NewSyscallError("capset", unix.Capset(&header, &kept[0]))
}
