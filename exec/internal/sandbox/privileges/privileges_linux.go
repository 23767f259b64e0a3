package privileges

import (
	"fmt"
	"os"
	"syscall"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/seccomp"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// FileCapabilities let root's child work on other users' files, as tests that root runs expect.
const FileCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER

const userCapabilities = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID

// AsNobody starts a process as another user than root, with no more power over files than root's other children have.
// It needs that to reach its directory, which lies in ours.
func AsNobody(attr *syscall.SysProcAttr) {
	attr.Credential = &syscall.Credential{Uid: seccomp.Nobody, Gid: seccomp.Nobody}
	attr.AmbientCaps = []uintptr{unix.CAP_DAC_OVERRIDE}
}

// KeepUser takes from the calling thread what it kept for AsNobody.
func KeepUser(c *sandbox.Confinement) error {
	if !c.StartsNobody {
		return nil
	}
	return dropCapabilities(FileCapabilities | c.Capabilities)
}

// Guard keeps other processes of this user out of our memory and environment, and makes orphaned
// descendants ours to reap.
func Guard() error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

func restrict(r sandbox.Restrictions) error {
	// A keyring of its own, since the session's may hold the user's keys. Containers forbid keyrings.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
	var keep uint32
	if os.Geteuid() == 0 {
		keep = FileCapabilities | r.Capabilities
	}
	if r.StartsNobody {
		keep |= userCapabilities
	}
	if err := dropCapabilities(keep); err != nil {
		return fmt.Errorf("dropping privileges: %w", err)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("dropping privileges: no_new_privs: %w", err)
	}
	if r.Ruleset == nil {
		return nil
	}
	return os.NewSyscallError("landlock_restrict_self", ll.LandlockRestrictSelf(int(r.Ruleset.Fd()), 0))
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
