package rerun

import (
	"fmt"
	"io"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox/limits"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/record"
)

const (
	// grace is the time between TERM and KILL.
	grace = 5 * time.Second
	// dumpTime is how long a runner has to say where it is stuck.
	dumpTime = 2 * time.Second
)

// placesWritten are where a run's files count towards max_disk.
func (s *supervisor) placesWritten(confinement gate.Confinement, launch gate.Launch) []limits.Place {
	places := []limits.Place{{Root: s.Dirs.Scratch, Names: s.Dirs.Writable(launch.IsStep())}}
	if confinement.WriteTree || tiers.Backend(s.Tier).Traits().Unconfined {
		places = append(places, limits.Place{Root: confinement.Place.Checkout, Names: []string{"."}})
	}
	return places
}

// watch waits until the group and all its descendants are gone. If some would not die, emptied is false, and the
// run has no status: they could still change its results.
func (s *supervisor) watch(tree *processTree, g *group, began time.Time) (run record.Run, emptied bool) {
	deadline := began.Add(g.main().launch.Timeout)
	exceeded := s.meter.Watch(tree.started, tree.all())
	exited, empty := tree.reap()
	stopped, orphaned := s.listen()
	allow := func(patience time.Duration) {
		select {
		case <-empty:
		case <-orphaned:
		case <-exceeded:
		case <-time.After(patience):
		}
	}
	askToEnd := func() {
		tree.signal(unix.SIGTERM)
		tree.signal(unix.SIGCONT)
		allow(grace)
	}

	select {
	case <-exited:
		run.TimedOut = time.Now().After(deadline) // the command may have stopped us meanwhile
		allow(min(g.main().launch.Linger, grace))
		run.Leftovers = tree.leftovers()
	case <-time.After(time.Until(deadline)):
		run.TimedOut = true
		if dump := g.main().launch.DumpSignal; dump != 0 {
			tree.signal(dump)
			allow(dumpTime)
		}
		askToEnd()
	case <-stopped:
		askToEnd()
	case <-orphaned:
	case <-exceeded:
	}
	if !tree.killUntil(empty) {
		return run, false
	}

	select {
	case <-exited:
	default:
		return run, true // its status was never reaped
	}
	if tree.status.Signaled() {
		run.Signal = new(signalName(tree.status.Signal()))
	} else {
		run.ExitCode = new(tree.status.ExitStatus())
	}
	return run, true
}

// listen closes stopped if the executor says stop, and orphaned when it is gone.
func (s *supervisor) listen() (stopped, orphaned <-chan struct{}) {
	saidStop := make(chan struct{})
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		if _, err := s.executor.ReadByte(); err != nil {
			return
		}
		close(saidStop)
		_, _ = io.Copy(io.Discard, s.executor) // any end of the control socket means the same
	}()
	return saidStop, gone
}

func signalName(signal syscall.Signal) record.Signal {
	if name := unix.SignalName(signal); name != "" {
		return record.Signal(name)
	}
	return record.Signal(fmt.Sprintf("SIG%d", int(signal)))
}
