//go:build amd64 || arm64

package seccomp

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// The kinds of target of ioprio_set.
const (
	ioprioProcess = 1
	ioprioGroup   = 2
)

// schedulingCalls change a thread's priority or CPUs. Each has the argument that names the thread.
var schedulingCalls = []struct {
	call   uint32
	target int
}{
	{unix.SYS_SETPRIORITY, 1},
	{unix.SYS_IOPRIO_SET, 1},
	{unix.SYS_SCHED_SETAFFINITY, 0},
	{unix.SYS_SCHED_SETATTR, 0},
	{unix.SYS_SCHED_SETPARAM, 0},
	{unix.SYS_SCHED_SETSCHEDULER, 0},
}

// processRules are for the calls that the kernel allows on any of the user's processes or queues.
func processRules() code {
	zero := []uint32{0} // as a target, it is the caller
	refuse := fail(unix.EPERM)
	ifNewLimit := slices.Concat(unless(argument(2), zero, refuse), unless(highHalf(2), zero, refuse))
	rules := slices.Concat(
		onCall(unix.SYS_PRLIMIT64, unless(argument(0), zero, ifNewLimit)),
		// The third kind of target is all of a user's processes.
		onCall(unix.SYS_SETPRIORITY, unless(argument(0), []uint32{unix.PRIO_PROCESS, unix.PRIO_PGRP}, refuse)),
		onCall(unix.SYS_IOPRIO_SET, unless(argument(0), []uint32{ioprioProcess, ioprioGroup}, refuse)),
		// Landlock lets no POSIX message queue be opened, and yet lets one be made or removed.
		when(number, []uint32{unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK}, refuse),
	)
	for _, c := range schedulingCalls {
		rules = append(rules, onCall(c.call, when(argument(c.target), zero, allow))...)
	}
	return rules
}

// schedulingHandlers let a run schedule its own threads, which runtimes name by id. A process group has the id of
// the process that made it, and cannot span sessions, so the same check serves.
//
// The id could pass to another process between the check and the call. That would only change its scheduling.
func schedulingHandlers() []Handler {
	var handlers []Handler
	for _, c := range schedulingCalls {
		handlers = append(handlers, Handler{Call: c.call, Answer: func(n Notification) {
			if err := checkDescendant(n.Int(c.target)); err != nil {
				n.Reply(err)
				return
			}
			n.leaveToKernel()
		}})
	}
	return handlers
}

// checkDescendant fails unless a thread is the run's. We are a subreaper, so all of those descend from us.
func checkDescendant(thread int) error {
	ancestor, err := parentOf(thread)
	if err != nil {
		return unix.ESRCH
	}
	for ancestor != os.Getpid() {
		if ancestor, err = parentOf(ancestor); err != nil { // the first process has the parent 0
			return unix.EPERM
		}
	}
	return nil
}

func parentOf(thread int) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "\nPPid:\t") // a line break in the name above it is escaped
	parent, _, _ := strings.Cut(rest, "\n")
	return strconv.Atoi(parent)
}
