package rerun

import (
	"errors"
	"iter"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox"
)

// unkillable is how long we go on trying to kill a process that will not die.
const unkillable = 10 * time.Second

// A processTree is the processes that descend from this one, apart from those that were there before.
// We are a subreaper, so a process cannot leave it.
type processTree struct {
	earlier []int
	// started are the members of a group, in order. status is the last one's, once that has exited.
	started []int
	status  unix.WaitStatus
	// isNamespace is set only with proof that we are PID 1 of a namespace made for this run.
	isNamespace bool
}

func newProcessTree() *processTree { return &processTree{earlier: children(os.Getpid())} }

// descendants yields each of ours once, but for those excluded and their own. It has found a process's
// children by then, so the caller may kill it.
func descendants(excluded []int) iter.Seq[int] {
	return func(yield func(pid int) bool) {
		seen := map[int]bool{}
		for _, pid := range excluded {
			seen[pid] = true
		}
		queue := children(os.Getpid())
		for i := 0; i < len(queue); i++ {
			pid := queue[i]
			if seen[pid] {
				continue
			}
			seen[pid] = true
			queue = append(queue, children(pid)...)
			if !yield(pid) {
				return
			}
		}
	}
}

func (t *processTree) all() iter.Seq[int] { return descendants(t.earlier) }

// leftovers counts what the main member has left running. The other members are meant to be there.
func (t *processTree) leftovers() int {
	others := t.started[:len(t.started)-1]
	return len(slices.Collect(descendants(slices.Concat(t.earlier, others))))
}

// signal ignores errors, since a process may have just ended.
func (t *processTree) signal(signal syscall.Signal) {
	switch {
	case t.isNamespace:
		_ = unix.Kill(-1, signal)
	case !sandbox.SeesChildren():
		for _, pid := range t.started {
			_ = unix.Kill(-pid, signal) // their process groups are all that we can find
		}
	default:
		for pid := range t.all() {
			_ = unix.Kill(pid, signal)
		}
	}
}

// reap collects every child. It closes exited when the main member has ended, and empty when all have.
func (t *processTree) reap() (exited, empty <-chan struct{}) {
	mainGone := make(chan struct{})
	allGone := make(chan struct{})
	go func() {
		defer close(allGone)
		found := false
		for {
			var status unix.WaitStatus
			pid, err := unix.Wait4(-1, &status, 0, nil)
			if err != nil && !errors.Is(err, unix.EINTR) {
				return
			}
			if pid == t.started[len(t.started)-1] && !found {
				t.status = status
				found = true
				close(mainGone)
			}
		}
	}()
	return mainGone, allGone
}

// killUntil kills again and again, since a process can be born during any one pass. It reports whether
// all are gone. Only the kernel's word that no child is left counts for that, since a walk of /proc can fail.
func (t *processTree) killUntil(empty <-chan struct{}) bool {
	deadline := time.Now().Add(unkillable)
	for time.Now().Before(deadline) {
		t.signal(unix.SIGKILL)
		select {
		case <-empty:
			return true
		case <-time.After(2 * time.Millisecond):
		}
	}
	return false
}

// kill is killUntil for the executor, which reaps only what it kills.
func (t *processTree) kill() {
	deadline := time.Now().Add(unkillable)
	for time.Now().Before(deadline) {
		pids := slices.Collect(t.all())
		if len(pids) == 0 {
			return
		}
		for _, pid := range pids {
			_ = unix.Kill(pid, unix.SIGKILL)
			_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
		}
		time.Sleep(time.Millisecond)
	}
}
