package rerun

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/limits"
	"fornax-acquire-exec/exec/internal/sandbox/privileges"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// A group is a sandbox that stands, with exactly what will be started in it. Its members share the
// loopback and the limits. The last is the main one: the run has its output and its exit status, and
// all end when it does.
type group struct {
	confinement *sandbox.Confinement
	// acceptsWeaker is as in gate.Confinement.
	acceptsWeaker bool
	members       []member
	// files go to the executor: the checkout, and then the listeners.
	files []*os.File
}

// A member is a launch with the arguments of its execve.
type member struct {
	launch  gate.Launch
	program record.Program
	dir     string
	filled  gate.Filled
}

func (g *group) main() member { return g.members[len(g.members)-1] }

// asUserKnows is a path as the user knows it, though it may lie in a private copy.
func (g *group) asUserKnows(path string) string {
	return sandbox.Rebase(path, g.confinement.Checkout, g.confinement.HostCheckout)
}

// outcome is what the record says of what was started.
func (g *group) outcome() Outcome {
	main := g.main()
	outcome := Outcome{
		Program:   record.Program{Path: g.asUserKnows(main.program.Path), SHA256: main.program.SHA256},
		Relocated: main.filled.Relocated,
		TreePath:  g.confinement.Checkout,
	}
	for _, word := range main.filled.Argv {
		outcome.Argv = append(outcome.Argv, g.asUserKnows(word))
	}
	return outcome
}

// runGroup runs a group to its end. Nothing that it started is alive when it returns.
func (s *supervisor) runGroup(g *group) (Outcome, error) {
	traits := tiers.Backend(s.Tier).Traits()
	tree := newProcessTree()
	tree.isNamespace = traits.PIDNamespace && sandbox.IsInit(s.Executor)
	s.meter.Begin(traits.OwnSharedMemory)
	began := time.Now()
	var err error
	onOwnThread(func() { tree.started, err = g.start(s.meter) })
	if err != nil {
		if len(tree.started) > 0 {
			_, empty := tree.reap()
			tree.killUntil(empty)
		}
		return Outcome{}, err
	}
	run, emptied := s.watch(tree, g, began)
	run.DurationMS = time.Since(began).Milliseconds()
	run.Sandbox = g.confinement.Sandbox

	failed := run.ExitCode == nil || *run.ExitCode != 0
	report := s.meter.End(failed)
	run.Limits = report.Limits
	run.Usage = report.Usage
	outcome := g.outcome()
	outcome.Run = run
	outcome.Stopped = report.Stopped
	if !emptied {
		outcome.Stopped = new(record.Because(record.StatusLost,
			"some of the command's processes could not be killed, so the result is unknown"))
	}
	return outcome, nil
}

// onOwnThread calls work on a thread that ends afterwards.
func onOwnThread(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		work()
	}()
	<-done
}

// start confines the calling thread for good, and starts each member from it. Beside an error too, it
// returns those that it started.
func (g *group) start(meter *limits.Meter) (pids []int, err error) {
	// What the other members print must not be taken for the results of tests.
	discard, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, setUpFailure(err)
	}
	defer discard.Close()
	standard, err := onlyStandardFiles()
	if err != nil {
		return nil, setUpFailure(err)
	}
	silent := slices.Concat([]uintptr{discard.Fd(), discard.Fd(), discard.Fd()}, standard[3:])
	if err := privileges.Drop(g.confinement, rawCalls); err != nil {
		return nil, setUpFailure(err)
	}
	if !g.acceptsWeaker {
		if err := tiers.Demand(g.confinement.Sandbox, g.main().launch.Network); err != nil {
			return nil, err
		}
	}
	homeIsPrivate := g.confinement.Protections.HostWrites
	for i, m := range g.members {
		if m.launch.GradleHome && homeIsPrivate {
			toolchain.HookGradleHome(m.filled.Env)
		}
		files := silent
		if i == len(g.members)-1 {
			files = standard
		}
		pid, err := m.forkExec(files, meter)
		if err != nil && i == 0 && meter.DropCgroup() {
			pid, err = m.forkExec(files, meter)
		}
		if err != nil {
			path := g.asUserKnows(m.program.Path)
			return pids, record.Because(record.StartFailed, "%s could not be started: %v", path, err).
				Try("a script needs a #! line; if its interpreter, or what it links to, lies outside the sandbox's " +
					"view, list that under readable in the rule")
		}
		pids = append(pids, pid)
	}
	return pids, nil
}

func (m member) forkExec(files []uintptr, meter *limits.Meter) (int, error) {
	attr := &syscall.ProcAttr{Dir: m.dir, Env: m.filled.Env.List(), Files: files, Sys: meter.Attr()}
	return syscall.ForkExec(m.program.Path, m.filled.Argv, attr)
}

// onlyStandardFiles has ForkExec close all our other descriptors, inherited ones too. Close-on-exec would be
// too late: a #! line or a symlink can name one in /proc/self/fd, and so a program outside the view.
func onlyStandardFiles() ([]uintptr, error) {
	const closed = ^uintptr(0)
	open, err := openDescriptors()
	if err != nil {
		return nil, err
	}
	files := []uintptr{0, 1, 2}
	for _, fd := range open {
		for len(files) <= fd {
			files = append(files, closed)
		}
	}
	return files, nil
}

func openDescriptors() ([]int, error) {
	entries, err := os.ReadDir("/dev/fd")
	var open []int
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name()) // each is a number
		open = append(open, fd)
	}
	return open, err
}
