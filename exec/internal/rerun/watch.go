package rerun

import (
	"fmt"
	"io"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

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
func (s *supervisor) placesWritten(allowed decision) []limits.Place {
	confinement := allowed.confinement
	places := []limits.Place{{Root: s.Dirs.Scratch, Names: s.Dirs.Writable(allowed.launch.IsStep())}}
	if confinement.WriteTree || tiers.Backend(s.Tier).Traits().Unconfined {
		places = append(places, limits.Place{Root: confinement.Place.Checkout, Names: []string{"."}})
	}
	return places
}

// A watcher follows one run, from its first start until nothing of it is left.
type watcher struct {
	group   *group
	tree    *processTree
	spawner *spawner
	// stopped closes if the executor says stop, and orphaned when it is gone.
	stopped, orphaned <-chan struct{}
	// serviceDied has room for each service.
	serviceDied chan struct{}
}

// start returns the command's process, once its services are ready. Nothing can be started afterwards.
func (w *watcher) start() (*process, error) {
	defer w.spawner.close()
	if err := w.spawner.confine(); err != nil {
		return nil, err
	}
	if err := w.startServices(); err != nil {
		return nil, err
	}
	return w.spawner.start(w.group.main, 0, 1, 2)
}

// follow waits until the command ends or must be ended. Some of the run's processes may be alive when it returns.
// It also returns the death of a service, if there was one while the command still needed it.
func (w *watcher) follow(command *process) (record.Run, *record.Result) {
	launch := w.group.main.launch
	deadline := command.began.Add(launch.Timeout)
	endStarving := func() {}
	if launch.Conditions.Starved {
		endStarving = w.tree.starve()
	}
	select {
	case <-command.exited:
	case <-time.After(time.Until(deadline)):
	case <-w.serviceDied:
	case <-w.stopped:
	case <-w.orphaned:
	case <-w.spawner.exceeded:
	}
	run := record.Run{TimedOut: !time.Now().Before(deadline)} // the command may have stopped us meanwhile
	death := w.firstDeath("while the command ran")
	endStarving()

	switch {
	case command.hasExited():
		w.stopServices()
		if death == nil && !command.succeeded() {
			death = w.firstCrash()
		}
		w.allow(min(launch.Linger, grace))
		run.Leftovers = len(w.tree.allBut(w.group.servicePIDs()))
	case run.TimedOut:
		if launch.DumpSignal != 0 {
			w.askForDump(command, launch.DumpSignal)
			w.allow(dumpTime)
		}
		w.askToEnd()
	case isClosed(w.stopped):
		w.askToEnd()
	default:
		w.stopServices()
	}
	return run, death
}

// allow waits for the run's processes to end by themselves.
func (w *watcher) allow(patience time.Duration) {
	select {
	case <-w.tree.empty:
	case <-w.orphaned:
	case <-w.spawner.exceeded:
	case <-time.After(patience):
	}
}

// askForDump spares the services. They would die of the signal, and the dump would show what the tests did next.
func (w *watcher) askForDump(command *process, signal syscall.Signal) {
	if len(w.group.services) == 0 {
		w.tree.signal(signal)
		return
	}
	pids := w.tree.allBut(w.group.servicePIDs())
	if len(pids) == 0 { // this system does not list children
		w.tree.signalOne(command, signal)
	}
	for _, pid := range pids {
		_ = unix.Kill(pid, signal) // it may have just ended
	}
}

func (w *watcher) askToEnd() {
	w.tree.signal(unix.SIGTERM)
	w.tree.signal(unix.SIGCONT)
	w.allow(grace)
}

// listen returns the two channels of a watcher.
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
