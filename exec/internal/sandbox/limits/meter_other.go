//go:build !linux

package limits

import (
	"iter"
	"syscall"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/record"
)

// A Meter only measures on this system.
type Meter struct{}

// Volunteer has no one to tell on this system.
func Volunteer() {}

// MakeRoom has no cgroup to leave on this system.
func MakeRoom() {}

// MostTasks is not known on this system.
func MostTasks() policy.Count { return 0 }

// Open fails if any limit is set.
func Open(configured policy.Limits, _ policy.Count, _ []Place) (*Meter, error) {
	return &Meter{}, cannotEnforce(configured, "only Linux has them")
}

// Begin has nothing to note on this system.
func (*Meter) Begin(bool) {}

// Attr is how the command must be started: in a session of its own.
func (*Meter) Attr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// DropCgroup is false: there is none.
func (*Meter) DropCgroup() bool { return false }

// Watch returns a channel that never closes.
func (*Meter) Watch(iter.Seq[int]) <-chan struct{} { return nil }

// Backstop has no limit to back on this system.
func (*Meter) Backstop(int) {}

// End reports what the reaped processes used.
func (*Meter) End(bool) Report { return Report{Usage: new(reapedUsage())} }

// Close has nothing to remove on this system.
func (*Meter) Close() {}

// OutOfRoom is nil: the disk is not watched on this system.
func OutOfRoom(string, string) *record.Result { return nil }

// Describe says, for doctor, that there are no limits.
func Describe(configured policy.Limits) (summary, advice string) {
	if configured != (policy.Limits{}) {
		advice = "nothing runs until max_memory, max_processes and max_disk are removed"
	}
	return "none: only Linux has them", advice
}
