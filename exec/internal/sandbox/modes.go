package sandbox

import (
	"runtime"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/record"
)

// Tiers lists the tiers that a mode allows on this system, in the order in which to try them.
func Tiers(mode policy.SandboxMode) []record.Tier {
	switch {
	case mode == policy.SandboxRequired:
		return []record.Tier{record.Namespaces}
	case mode == policy.SandboxOff || runtime.GOOS != "linux":
		return []record.Tier{record.Process}
	}
	return []record.Tier{record.Namespaces, record.Landlock}
}
