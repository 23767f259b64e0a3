package rerun

import (
	"errors"
	"iter"
	"os"
	"slices"
	"sync"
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
	// isNamespace is set only with proof that we are PID 1 of a namespace made for this run.
	isNamespace bool
	// empty closes once all have ended.
	empty chan struct{}

	mu sync.Mutex
	// running has those that we started and have not reaped. It is nil before the first.
	running map[int]*process
	// groups has the process group of each that we started.
	groups []int
}

// A process is one that we started.
type process struct {
	pid int
	// began is taken before the fork, since a process can stop us as soon as it runs.
	began time.Time
	// exited closes once status is set.
	exited chan struct{}
	status unix.WaitStatus
}

func (p *process) hasExited() bool { return isClosed(p.exited) }

// succeeded may be asked once the process has exited.
func (p *process) succeeded() bool { return p.status.Exited() && p.status.ExitStatus() == 0 }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func newProcessTree() *processTree {
	return &processTree{earlier: children(os.Getpid()), empty: make(chan struct{})}
}

func (t *processTree) hasStarted() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.running != nil
}

// add calls start, unless the tree has emptied: nothing would then reap or kill what it starts.
func (t *processTree) add(start func() (pid int, err error)) (*process, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if isClosed(t.empty) {
		return nil, errors.New("all of the run's processes have ended")
	}
	began := time.Now()
	pid, err := start()
	if err != nil {
		return nil, err
	}
	if t.running == nil {
		t.running = map[int]*process{}
		go t.reap()
	}
	t.groups = append(t.groups, pid)
	t.running[pid] = &process{pid: pid, began: began, exited: make(chan struct{})}
	return t.running[pid], nil
}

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

// allBut leaves out the services, their descendants, and the orphans in their sessions.
func (t *processTree) allBut(services []int) []int {
	return slices.DeleteFunc(slices.Collect(descendants(slices.Concat(t.earlier, services))), func(pid int) bool {
		session, _ := unix.Getsid(pid) // it may have just ended
		return slices.Contains(services, session)
	})
}

// signalOne does nothing once the process has been reaped.
func (t *processTree) signalOne(p *process, signal syscall.Signal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !p.hasExited() {
		_ = unix.Kill(p.pid, signal) // it may have just ended
	}
}

// signal ignores errors, since a process may have just ended.
func (t *processTree) signal(signal syscall.Signal) {
	switch {
	case t.isNamespace:
		_ = unix.Kill(-1, signal)
	case !sandbox.SeesChildren():
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, pid := range t.groups {
			_ = unix.Kill(-pid, signal) // their process groups are all that we can find
		}
	default:
		for pid := range t.all() {
			_ = unix.Kill(pid, signal)
		}
	}
}

// reap collects every child, until there is none.
func (t *processTree) reap() {
	for !isClosed(t.empty) {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		t.mu.Lock()
		if p := t.running[pid]; p != nil {
			p.status = status
			close(p.exited)
			delete(t.running, pid)
		}
		// One may have been started since the kernel said that there was none.
		if errors.Is(err, unix.ECHILD) && len(t.running) == 0 {
			close(t.empty)
		}
		t.mu.Unlock()
	}
}

// killAll kills again and again, since a process can be born during any one pass. It reports whether
// all are gone. Only the kernel's word that no child is left counts for that, since a walk of /proc can fail.
func (t *processTree) killAll() bool {
	if !t.hasStarted() {
		return true
	}
	deadline := time.Now().Add(unkillable)
	for time.Now().Before(deadline) {
		t.signal(unix.SIGKILL)
		select {
		case <-t.empty:
			return true
		case <-time.After(2 * time.Millisecond):
		}
	}
	return false
}

// kill is killAll for the executor, which reaps only what it kills.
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
