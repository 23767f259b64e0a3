package rerun

import (
	"errors"
	"os"
	"slices"
	"strconv"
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

func (f *family) members() []int {
	pids := slices.DeleteFunc(children(os.Getpid()), func(pid int) bool { return slices.Contains(f.strangers, pid) })
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children(pids[i])...)
	}
	return pids
}

func (f *family) count() int { return len(f.members()) }

func (f *family) signal(signal syscall.Signal) {
	targets := []int{-1}
	if !f.everyone {
		targets = f.members()
		if f.leader > 0 && !sandbox.SeesChildren() {
			targets = []int{-f.leader} // its process group is all that we can find
		}
	}
	for _, pid := range targets {
		_ = unix.Kill(pid, signal) // it may have just ended
	}
}

// reap collects every child. It closes exited when the leader has ended, and empty when all have.
func (f *family) reap() (exited, empty <-chan struct{}) {
	leaderGone, allGone := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(allGone)
		for found := false; ; {
			var status unix.WaitStatus
			pid, err := unix.Wait4(-1, &status, 0, nil)
			if err != nil && !errors.Is(err, unix.EINTR) {
				return
			}
			if pid == f.leader && !found {
				f.status, found = status, true
				close(leaderGone)
			}
		}
	}()
	return leaderGone, allGone
}

// killUntil kills again and again, since a process can be born during any one pass.
func (f *family) killUntil(empty <-chan struct{}) {
	for deadline := time.Now().Add(unkillable); time.Now().Before(deadline); {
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
	for deadline := time.Now().Add(unkillable); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		pids := f.members()
		if len(pids) == 0 {
			return
		}
		for _, pid := range pids {
			_ = unix.Kill(pid, unix.SIGKILL)
			_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
		}
	}
}

// closeOnExec keeps the descriptors that we inherited from every child.
func closeOnExec() error {
	entries, err := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
	return err
}
