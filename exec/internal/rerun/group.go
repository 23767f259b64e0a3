package rerun

import (
	"cmp"
	"errors"
	"os"
	"time"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/record"
)

// A group is a sandbox that stands, with exactly what will be started in it. Its members share the loopback and the
// limits. The run has the output and the exit status of the main one, and all end when it does.
type group struct {
	confinement *sandbox.Confinement
	// acceptsWeaker is as in gate.Confinement.
	acceptsWeaker bool
	services      []*service
	main          member
	// files go to the executor: the checkout, and then the listeners.
	files []*os.File
}

// A member is a launch with the arguments of its execve.
type member struct {
	launch  gate.Launch
	program record.Program
	dir     string
	filled  gate.Filled
	// asNobody is set for a service that root must start as another user.
	asNobody bool
}

func newMember(launch gate.Launch, dir string, paths gate.RunPaths) (member, error) {
	program, err := launch.Find(paths)
	return member{launch: launch, program: program, dir: dir, filled: launch.Fill(paths)}, err
}

// asUserKnows is a path as the user knows it, though it may lie in a private copy.
func (g *group) asUserKnows(path string) string {
	return sandbox.Rebase(path, g.confinement.Checkout, g.confinement.HostCheckout)
}

// outcome is what the record says of what was started.
func (g *group) outcome() Outcome {
	main := g.main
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
	w := &watcher{
		group:       g,
		tree:        tree,
		spawner:     newSpawner(g, s.meter, tree),
		serviceDied: make(chan struct{}, len(g.services)),
	}
	w.stopped, w.orphaned = s.listen()

	outcome := g.outcome()
	command, err := w.start()
	began := time.Now()
	var serviceFailure *record.Result
	if err == nil {
		began = command.began
		outcome.Run, serviceFailure = w.follow(command)
	} else {
		serviceFailure = w.firstDeath("before the command started")
		w.stopServices()
	}
	emptied := tree.killAll()
	if result := record.ResultOf(err); err != nil && serviceFailure == nil && !errors.Is(err, errEndedEarly) {
		if result.Reason != record.ServiceFailed {
			return Outcome{}, err
		}
		serviceFailure = &result
	}

	run := &outcome.Run
	run.DurationMS = time.Since(began).Milliseconds()
	run.Sandbox = g.confinement.Sandbox
	// What would not die could still change the results, so then the run has no status.
	if emptied && command != nil {
		run.ExitCode, run.Signal = command.ending()
	}
	report := s.meter.End(run.ExitCode == nil || *run.ExitCode != 0)
	run.Limits = report.Limits
	run.Usage = report.Usage
	outcome.Stopped = cmp.Or(report.Stopped, serviceFailure)
	if !emptied {
		outcome.Stopped = new(record.Because(record.StatusLost,
			"some of the command's processes could not be killed, so the result is unknown"))
	}
	return outcome, nil
}

// ending has one of the two.
func (p *process) ending() (exitCode *int, signal *record.Signal) {
	if p.status.Signaled() {
		return nil, new(signalName(p.status.Signal()))
	}
	return new(p.status.ExitStatus()), nil
}
