package rerun

import (
	"runtime"
	"syscall"
	"time"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/internal/record"
)

// startAndWatch runs a site's launch to its end.
func (s *supervisor) startAndWatch(site *site) (Ending, error) {
	family := newFamily()
	family.everyone = s.Tier == record.Namespaces && sandbox.IsInit(s.Executor)
	began := time.Now()
	leader, err := start(site)
	if err != nil {
		return Ending{}, err
	}
	family.leader = leader
	run := s.watch(family, site)
	run.DurationMS = time.Since(began).Milliseconds()
	run.Sandbox = site.box.Sandbox
	return Ending{Run: run, Program: site.reported(), TreePath: site.box.Checkout}, nil
}

// start starts the launch from a thread that restricts itself first, and that then ends.
func start(site *site) (pid int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		pid, err = restrictAndExec(site)
	}()
	<-done
	return pid, err
}

func restrictAndExec(site *site) (int, error) {
	if err := site.box.Restrict(); err != nil {
		return 0, setUpFailure(err)
	}
	pid, err := syscall.ForkExec(site.program.Path, site.executed.Argv, &syscall.ProcAttr{
		Dir:   site.dir,
		Env:   site.env.List(),
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return 0, record.Because(record.StartFailed, "%s could not be started: %v", site.reported().Path, err).
			Try("a script needs a #! line; if its interpreter, or what it links to, lies outside the sandbox's " +
				"view, list that under readable in the rule")
	}
	return pid, nil
}
