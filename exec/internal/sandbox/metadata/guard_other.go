//go:build !linux || !(amd64 || arm64)

package metadata

import (
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
)

// Guards is none: there is no filter for this system.
func Guards(Writable) []sandbox.Guard { return nil }

// OwnSockets is nil, for the same reason.
func OwnSockets(Writable) seccomp.SocketOpener { return nil }
