package rerun

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox"
)

// unkillable is how long we go on trying to kill a process that will not die.
const unkillable = 10 * time.Second

// A family is the processes that descend from this one, apart from those that were there before.
// We are a subreaper, so a process cannot leave it.
type family struct {
	strangers []int
	// leader is the command. status is set once it has exited.
	leader int
	status unix.WaitStatus
	// everyone is set only with proof that we are PID 1 of a namespace made for this run.
	everyone bool
}

func newFamily() *family { return &family{strangers: children(os.Getpid())} }

// members yields each member once. It has found a process's children by then, so the caller may kill it.
func (f *family) members(yield func(pid int) bool) {
	seen := map[int]bool{}
	for _, stranger := range f.strangers {
		seen[stranger] = true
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

func (f *family) count() int { return len(slices.Collect(f.members)) }

// signal ignores errors, since a process may have just ended.
func (f *family) signal(signal syscall.Signal) {
	switch {
	case f.everyone:
		_ = unix.Kill(-1, signal)
	case f.leader > 0 && !sandbox.SeesChildren():
		_ = unix.Kill(-f.leader, signal) // its process group is all that we can find
	default:
		for pid := range f.members {
			_ = unix.Kill(pid, signal)
		}
	}
}

// reap collects every child. It closes exited when the leader has ended, and empty when all have.
func (f *family) reap() (exited, empty <-chan struct{}) {
	leaderGone := make(chan struct{})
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
			if pid == f.leader && !found {
				f.status = status
				found = true
				close(leaderGone)
			}
		}
	}()
	return leaderGone, allGone
}

// killUntil kills again and again, since a process can be born during any one pass.
func (f *family) killUntil(empty <-chan struct{}) {
	deadline := time.Now().Add(unkillable)
	for time.Now().Before(deadline) {
		f.signal(unix.SIGKILL)
		select {
		case <-empty:
			return
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// kill is killUntil for the executor, which reaps only what it kills.
func (f *family) kill() {
	deadline := time.Now().Add(unkillable)
	for time.Now().Before(deadline) {
		pids := slices.Collect(f.members)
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
