package rerun

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

const (
	// longestStart is how long the services have to be ready, unless the command's timeout is shorter.
	longestStart = time.Minute
	askEvery     = 25 * time.Millisecond
	// lastAnswer is how long a check has to say why its service never became ready.
	lastAnswer = time.Second
	// firstLogFD is the supervisor's descriptor for the log of its first service. The others follow it.
	firstLogFD = controlFD + 1
)

// errEndedEarly means that the run was ended from outside, or by a limit, before its command started.
var errEndedEarly = errors.New("the run ended before its services were ready")

// A service is a gate.Service in a sandbox that stands.
type service struct {
	name string
	// isPreset is set for one that is known to exit 0 when it is asked to end.
	isPreset bool
	server   member
	// ready is nil if there is no such check.
	ready *member
	// process is nil until it has started.
	process *process
}

// chooseAddresses gives each preset its usual port and no password where the loopback is the run's own. On the host's,
// that port may be a real server's, and other users can connect.
func chooseAddresses(services []gate.Service, ownLoopback bool) ([]gate.Address, error) {
	var addresses []gate.Address
	for _, s := range services {
		address := gate.Address{Service: s.Name, Port: s.Preset.Port}
		if !ownLoopback && s.Preset.Port != 0 {
			file, port, err := listen(ipv4Loopback, 0)
			if err != nil {
				return nil, fmt.Errorf("finding a port for %s: %w", s.Name, err)
			}
			defer file.Close() // not before the others have theirs
			address.Port = port
			address.Password = rand.Text()
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

func newService(planned gate.Service, dir string, paths gate.RunPaths) (*service, error) {
	s := &service{name: planned.Name, isPreset: planned.Preset.Script != ""}
	var err error
	s.server, err = newMember(planned.Server, dir, paths)
	if err != nil {
		return nil, s.failed("cannot start: %v", err)
	}
	if planned.Preset.RefusesRoot && os.Geteuid() == 0 {
		s.server.asNobody = true
		s.server.dir = "/" // it gets its power over files only at the exec
	}
	if planned.Ready.Argv == nil {
		return s, nil
	}
	ready, err := newMember(planned.Ready, dir, paths)
	if err != nil {
		return nil, s.failed("cannot be asked whether it is ready: %v", err)
	}
	s.ready = &ready
	return s, nil
}

func (s *service) failed(format string, args ...any) record.Result {
	how := fmt.Sprintf(format, args...)
	return record.Because(record.ServiceFailed, "the service %s %s", termtext.Word(s.name), how)
}

// death is nil while the service runs.
func (s *service) death(when string) *record.Result {
	switch {
	case s.process == nil || !s.process.hasExited():
		return nil
	case s.process.status.Signaled():
		return new(s.failed("was killed by %s %s", signalName(s.process.status.Signal()), when))
	case s.process.status.ExitStatus() == 0:
		return new(s.failed("exited %s", when).Try("a service must stay in the foreground"))
	}
	return new(s.failed("exited %d %s", s.process.status.ExitStatus(), when))
}

// startServices starts each once the one before it is ready.
func (w *watcher) startServices() error {
	if len(w.group.services) == 0 {
		return nil
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return setUpFailure(err)
	}
	defer null.Close()
	patience := min(w.group.main.launch.Timeout, longestStart)
	deadline := time.Now().Add(patience)
	for i, s := range w.group.services {
		log := uintptr(firstLogFD + i)
		s.process, err = w.spawner.start(s.server, null.Fd(), log, log)
		if err != nil {
			return s.failed("cannot start: %v", err)
		}
		go func() {
			<-s.process.exited
			w.serviceDied <- struct{}{}
		}()
		for s.ready != nil {
			isReady, err := w.askReady(s, null.Fd(), null.Fd(), deadline)
			if err != nil {
				return err
			}
			if isReady {
				break
			}
			if time.Now().After(deadline) {
				_, _ = w.askReady(s, null.Fd(), log, time.Now().Add(lastAnswer)) // only for the log
				return s.failed("was not ready after %s", patience)
			}
			time.Sleep(askEvery)
		}
	}
	return nil
}

func (w *watcher) askReady(s *service, null, output uintptr, deadline time.Time) (bool, error) {
	check, err := w.spawner.start(*s.ready, null, output, output)
	if err != nil {
		return false, s.failed("cannot be asked whether it is ready: %v", err)
	}
	select {
	case <-check.exited:
		return check.succeeded(), nil
	case <-time.After(time.Until(deadline)):
		return false, nil
	case <-w.serviceDied:
	case <-w.stopped:
	case <-w.orphaned:
	case <-w.spawner.exceeded:
	}
	return false, errEndedEarly
}

// firstDeath is nil if all the services that were started still run.
func (w *watcher) firstDeath(when string) *record.Result {
	for _, s := range w.group.services {
		if death := s.death(when); death != nil {
			return death
		}
	}
	return nil
}

// firstCrash comes after stopServices. A command can fail of a service's death, and exit, before we learn of it.
// The way in which the service ended then tells it from one that did as it was asked.
func (w *watcher) firstCrash() *record.Result {
	for _, s := range w.group.services {
		if !s.process.hasExited() {
			continue
		}
		wasKilled := s.process.status.Signaled() && s.process.status.Signal() == unix.SIGKILL
		if wasKilled || s.isPreset && !s.process.succeeded() {
			return s.death("while the command ran")
		}
	}
	return nil
}

// stopServices asks them to end, so that they can free what a kill would leave on the host.
func (w *watcher) stopServices() {
	deadline := time.Now().Add(grace)
	for _, s := range w.group.services {
		if s.process == nil {
			continue
		}
		w.tree.signalOne(s.process, unix.SIGTERM)
		select {
		case <-s.process.exited:
		case <-time.After(time.Until(deadline)):
		}
	}
}

// servicePIDs lists those that have been started.
func (g *group) servicePIDs() []int {
	var pids []int
	for _, s := range g.services {
		if s.process != nil {
			pids = append(pids, s.process.pid)
		}
	}
	return pids
}
