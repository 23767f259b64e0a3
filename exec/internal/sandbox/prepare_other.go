//go:build !linux

package sandbox

import (
	"errors"
	"os"
	"syscall"

	"fornax-acquire-exec/internal/record"
)

var errLinuxOnly = error(refusal{errors.New("only Linux has this tier")})

// Guard has nothing to set on this system.
func Guard() error { return nil }

// SupervisorAttr is how the supervisor must be started.
func SupervisorAttr(record.Tier, bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}

// IsInit is false: this system has no PID namespaces.
func IsInit(Identity) bool { return false }

// MapSelf fails: this system has no user namespaces.
func MapSelf(Identity) error { return errLinuxOnly }

// Prepare gives the process tier, in which none of the protections holds.
func Prepare(spec Spec) (*Box, error) {
	if spec.Tier != record.Process {
		return nil, errLinuxOnly
	}
	if err := os.MkdirAll(spec.Dirs.Reports(), 0o700); err != nil {
		return nil, err
	}
	return prepareProcess(spec)
}

// Dismantle has no mounts to take away on this system.
func (b *Box) Dismantle() {}

// Restrict has nothing to drop on this system.
func (b *Box) Restrict() error { return nil }

func unfitForBuilds(string) bool { return false }
