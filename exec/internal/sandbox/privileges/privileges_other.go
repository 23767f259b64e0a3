//go:build !linux

package privileges

import (
	"syscall"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
)

// AsNobody starts a process as another user than root.
func AsNobody(attr *syscall.SysProcAttr) {
	attr.Credential = &syscall.Credential{Uid: seccomp.Nobody, Gid: seccomp.Nobody}
}

// KeepUser has nothing to take on this system.
func KeepUser(*sandbox.Confinement) error { return nil }

// Guard has nothing to set on this system.
func Guard() error { return nil }

func restrict(sandbox.Restrictions) error { return nil }
