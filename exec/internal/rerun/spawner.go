package rerun

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"fornax-acquire-exec/exec/internal/sandbox/limits"
	"fornax-acquire-exec/exec/internal/sandbox/privileges"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// spareDescriptors is more than the watchers of limits can open between our count and a fork.
const spareDescriptors = 256

// A spawner starts the members of a group, all from one thread that is confined for good.
type spawner struct {
	group *group
	meter *limits.Meter
	tree  *processTree
	work  chan func()
	// exceeded closes when the run is past a limit. It is nil until a member has started.
	exceeded <-chan struct{}
}

// newSpawner makes the thread. The caller must call close.
func newSpawner(g *group, meter *limits.Meter, tree *processTree) *spawner {
	s := &spawner{group: g, meter: meter, tree: tree, work: make(chan func())}
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with us
		for work := range s.work {
			work()
		}
	}()
	return s
}

// close ends the thread.
func (s *spawner) close() { close(s.work) }

func (s *spawner) onThread(work func() error) error {
	done := make(chan error)
	s.work <- func() { done <- work() }
	return <-done
}

// confine comes before any start.
func (s *spawner) confine() error {
	g := s.group
	g.confinement.StartsNobody = len(g.services) > 0 && g.services[0].server.asNobody
	if err := s.onThread(func() error { return privileges.Drop(g.confinement, rawCalls) }); err != nil {
		return setUpFailure(err)
	}
	if g.acceptsWeaker {
		return nil
	}
	return tiers.Demand(g.confinement.Sandbox, g.main.launch.Network)
}

// start gives a member these three as its standard files, and no others.
func (s *spawner) start(m member, input, output, stderr uintptr) (*process, error) {
	files, err := s.closingAllBut(input, output, stderr)
	if err != nil {
		return nil, setUpFailure(err)
	}
	isFirst := !s.tree.hasStarted()
	p, err := s.tree.add(func() (pid int, err error) {
		err = s.onThread(func() error {
			pid, err = s.forkExec(m, files)
			if err != nil && isFirst && s.meter.DropCgroup() {
				pid, err = s.forkExec(m, files)
			}
			return err
		})
		if err == nil {
			s.meter.Backstop(pid)
		}
		return pid, err
	})
	if m.asNobody && (errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.EINVAL)) {
		return nil, fmt.Errorf("it refuses to run as root, and here root cannot become another user: %w", err)
	}
	if err != nil {
		path := s.group.asUserKnows(m.program.Path)
		return nil, record.Because(record.StartFailed, "%s could not be started: %v", path, err).
			Try("a script needs a #! line; if its interpreter, or what it links to, lies outside the sandbox's " +
				"view, list that under readable in the rule")
	}
	if isFirst {
		s.exceeded = s.meter.Watch(s.tree.all())
	}
	return p, nil
}

// forkExec must be called on the confined thread.
func (s *spawner) forkExec(m member, files []uintptr) (int, error) {
	confinement := s.group.confinement
	attr := &syscall.ProcAttr{Dir: m.dir, Env: m.filled.Env.List(), Files: files, Sys: s.meter.Attr()}
	if m.asNobody {
		privileges.AsNobody(attr.Sys)
	} else if err := privileges.KeepUser(confinement); err != nil {
		return 0, err
	}
	if m.launch.GradleHome && confinement.Protections.HostWrites { // so its home is private
		toolchain.HookGradleHome(m.filled.Env)
	}
	if m.launch.Conditions.Starved {
		if err := useOneCPU(); err != nil {
			return 0, err
		}
	}
	return syscall.ForkExec(m.program.Path, m.filled.Argv, attr)
}

// closingAllBut has ForkExec close all our other descriptors, inherited ones too. Close-on-exec would be
// too late: a #! line or a symlink can name one in /proc/self/fd, and so a program outside the view.
func (s *spawner) closingAllBut(standard ...uintptr) ([]uintptr, error) {
	const closed = ^uintptr(0)
	open, err := openDescriptors()
	if err != nil {
		return nil, err
	}
	last := slices.Max(open)
	if s.tree.hasStarted() {
		last += spareDescriptors
	}
	files := standard
	for len(files) <= last {
		files = append(files, closed)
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
