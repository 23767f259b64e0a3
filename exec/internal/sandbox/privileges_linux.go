package sandbox

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/record"
)

// Root's child keeps what lets it work on other users' files, as tests that root runs expect. Inside
// namespaces of its own it may also act as other users and bind low ports.
const (
	fileCaps     = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	isolatedCaps = 1<<unix.CAP_FSETID | 1<<unix.CAP_KILL | 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID | 1<<unix.CAP_NET_BIND_SERVICE
)

// Restrict confines the calling thread and all that it starts, for good. The thread must be locked,
// and must end once it has started the command.
func (b *Box) Restrict() error {
	header, caps := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &caps[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	var keep uint32
	if os.Geteuid() == 0 {
		keep = fileCaps
		if b.Tier == record.Namespaces {
			keep |= isolatedCaps
		}
	}
	keep &= caps[0].Permitted
	for capability := range uintptr(unix.CAP_LAST_CAP + 1) {
		if uint64(keep)&(1<<capability) == 0 {
			// Not everyone may do this. no_new_privs keeps what is dropped below from coming back anyway.
			_ = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		}
	}
	// A keyring of its own, since the session's may hold the user's keys. Containers forbid keyrings.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
	caps = [2]unix.CapUserData{{Effective: keep, Permitted: keep}}
	if err := errors.Join(unix.Capset(&header, &caps[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return fmt.Errorf("dropping privileges: %w", err)
	}
	return b.enforce()
}
