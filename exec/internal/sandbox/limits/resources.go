// Package limits bounds the memory, processes and disk of one run, and measures what it used. It
// starts and kills nothing: the supervisor in package rerun does, when a Meter says so.
package limits

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/record"
)

// A Place is some directories on one file system that take a run's writes.
type Place struct {
	Root string
	// Names are relative to Root, and need not exist yet.
	Names []string
}

// A Report is what a Meter found.
type Report struct {
	Limits *record.Limits
	Usage  *record.Usage
	// Stopped, if not nil, is why the run's own outcome cannot be believed.
	Stopped *record.Result
}

// reapedUsage is the kernel's account of the children that we have reaped. Its memory is that of the largest.
func reapedUsage() record.Usage {
	var children unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &children) // it fails only on bad arguments
	largest := int64(children.Maxrss)                   //nolint:unconvert // it is narrower on 32-bit systems
	if runtime.GOOS != "darwin" {
		largest *= int64(policy.KiB)
	}
	cpu := time.Duration(children.Utime.Nano() + children.Stime.Nano())
	return record.Usage{PeakMemoryBytes: largest, PeakProcesses: 1, CPUMS: cpu.Milliseconds()}
}

// cannotEnforce refuses limits that the operator set and that would not hold.
func cannotEnforce(configured policy.Limits, why string) error {
	if configured == (policy.Limits{}) {
		return nil
	}
	return record.Because(record.SandboxUnavailable, "limits are set, and cannot be enforced: %s", why).
		Try("to run without them, remove max_memory, max_processes and max_disk")
}
