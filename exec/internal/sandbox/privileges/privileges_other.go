//go:build !linux

package privileges

import "fornax-acquire-exec/exec/internal/sandbox"

// Guard has nothing to set on this system.
func Guard() error { return nil }

func restrict(sandbox.Restrictions) error { return nil }
