package rerun

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/limits"
	"fornax-acquire-exec/exec/internal/sandbox/privileges"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// startAndWatch runs a launch to its end.
func (s *supervisor) startAndWatch(ready *readyRun) (Ending, error) {
	family := newFamily()
	family.everyone = s.Tier == record.Namespaces && sandbox.IsInit(s.Executor)
	s.meter.Begin(s.Tier == record.Namespaces)
	began := time.Now()
	leader, err := start(ready, s.meter)
	if err != nil {
		return Ending{}, err
	}
	family.leader = leader
	run := s.watch(family, ready)
	run.DurationMS = time.Since(began).Milliseconds()
	run.Sandbox = ready.box.Sandbox

	failed := run.ExitCode == nil || *run.ExitCode != 0
	report := s.meter.End(failed)
	run.Limits = report.Limits
	run.Usage = report.Usage
	ending := ready.ending()
	ending.Run = run
	ending.Stopped = report.Stopped
	return ending, nil
}

// start starts the launch from a thread that confines itself first, and that then ends.
func start(ready *readyRun, meter *limits.Meter) (pid int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		pid, err = confineAndExec(ready, meter)
	}()
	<-done
	return pid, err
}

func confineAndExec(ready *readyRun, meter *limits.Meter) (int, error) {
	files, err := onlyStandardFiles()
	if err != nil {
		return 0, setUpFailure(err)
	}
	if err := privileges.Drop(ready.box, rawCalls); err != nil {
		return 0, setUpFailure(err)
	}
	homeIsPrivate := ready.box.Protections.HostWrites
	if ready.launch.GradleHome && homeIsPrivate {
		toolchain.HookGradleHome(ready.filled.Env)
	}
	forkExec := func() (int, error) {
		return syscall.ForkExec(ready.program.Path, ready.filled.Argv, &syscall.ProcAttr{
			Dir:   ready.dir,
			Env:   ready.filled.Env.List(),
			Files: files,
			Sys:   meter.Attr(),
		})
	}
	pid, err := forkExec()
	if err != nil && meter.DropCgroup() {
		pid, err = forkExec()
	}
	if err != nil {
		return 0, record.Because(record.StartFailed, "%s could not be started: %v", ready.ending().Program.Path, err).
			Try("a script needs a #! line; if its interpreter, or what it links to, lies outside the sandbox's " +
				"view, list that under readable in the rule")
	}
	return pid, nil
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
