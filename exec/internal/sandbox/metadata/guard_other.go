//go:build !linux || !(amd64 || arm64)

package metadata

import "fornax-acquire-exec/exec/internal/sandbox"

// Guards is none: there is no filter for this system.
func Guards(Writable) []sandbox.Guard { return nil }
