package rerun

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/internal/config"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/roots"
	"fornax-acquire-exec/internal/subject"
)

const (
	// supervisorName is the argv[0] under which this binary is the supervisor.
	supervisorName = "fornax-acquire-exec-supervisor"
	lifelineFD     = 3
	maxOrder       = 4 << 20
	stopByte       = 's'
	// grace is the time between TERM and KILL.
	grace = 5 * time.Second
)

// IsSupervisor reports whether this process was started as a supervisor.
func IsSupervisor() bool { return len(os.Args) > 0 && os.Args[0] == supervisorName }

func init() {
	if IsSupervisor() {
		// The main thread can never end, so it must not be the one that gets restricted.
		runtime.LockOSThread()
	}
}

// Supervise is the supervisor's main: it confines one command, runs it, ends all that it started
// and replies. It believes nothing in its order that the gates have not just allowed.
func Supervise() int {
	socket := os.NewFile(lifelineFD, "lifeline")
	lifeline := bufio.NewReader(io.LimitReader(socket, maxOrder))
	text, err := lifeline.ReadBytes('\n')
	s := &supervisor{lifeline: lifeline}
	if err != nil || json.Unmarshal(text, &s.order) != nil {
		fmt.Fprintln(os.Stderr, "the supervisor takes its orders only from fornax-acquire-exec")
		return record.ExitRefused
	}
	end, err := s.supervise(bytes.TrimSpace(text))
	if refused, ok := errors.AsType[setUpError](err); ok {
		end.SetUp = refused
	} else if err != nil {
		end.Refusal = new(record.ResultOf(err))
	}
	if send(socket, end) != nil && s.tidy != nil {
		s.tidy()
	}
	if err != nil {
		return record.ExitRefused
	}
	return record.ExitOK
}

type supervisor struct {
	order
	lifeline *bufio.Reader
	// tidy removes the scratch directory for an executor that is gone.
	tidy func()
}

func (s *supervisor) supervise(text []byte) (ending, error) {
	var err error
	if s.Tier == record.Namespaces {
		err = sandbox.MapSelf(s.Executor)
	}
	if err = errors.Join(err, sandbox.Guard(), closeOnExec()); err != nil {
		return ending{}, oneLine(err)
	}
	if s.Request.Argv == nil {
		return s.try()
	}
	job, err := s.authorize(text)
	if err != nil {
		return ending{}, err
	}
	parent, err := os.OpenRoot(filepath.Dir(s.Dirs.Scratch))
	if err != nil {
		return ending{}, err
	}
	box, err := sandbox.Prepare(job.spec(s.order))
	if errors.Is(err, sandbox.ErrContent) {
		return ending{}, record.Because(record.SandboxUnavailable, "%v", err)
	}
	if err != nil {
		return ending{}, oneLine(err)
	}
	s.tidy = func() {
		box.Dismantle()
		_ = sandbox.Remove(parent, filepath.Base(s.Dirs.Scratch)) // what stays is swept by a later run
	}
	end := ending{Run: record.Run{Sandbox: box.Sandbox}}
	if job.junit != "" && box.Protections.Checkout {
		if end.tree, err = os.Open(job.place.Checkout); err != nil {
			return ending{}, err
		}
	}
	family, began := newFamily(), time.Now()
	family.everyone = s.Tier == record.Namespaces && sandbox.IsInit(s.Executor)
	if family.leader, err = start(box, job, s.Dirs); err != nil {
		return ending{}, err
	}
	s.watch(family, job.request.Timeout, &end.Run)
	end.DurationMS = time.Since(began).Milliseconds()
	return end, nil
}

func oneLine(err error) setUpError {
	line, _, _ := bytes.Cut([]byte(err.Error()), []byte("\n"))
	return setUpError(line)
}

// try does the set-up for `doctor`.
func (s *supervisor) try() (ending, error) {
	empty := filepath.Join(s.Dirs.Scratch, "checkout")
	if err := os.Mkdir(empty, 0o700); err != nil {
		return ending{}, err
	}
	box, err := sandbox.Prepare(sandbox.Spec{Tier: s.Tier, Dirs: s.Dirs, Place: roots.Place{Dir: empty, Checkout: empty}, Env: sandbox.ParseEnv(os.Environ())})
	if err == nil {
		err = box.Restrict()
	}
	if err != nil {
		return ending{}, oneLine(err)
	}
	return ending{Run: record.Run{Sandbox: box.Sandbox}}, nil
}

// authorize takes the order through both gates again, from the config on disk.
func (s *supervisor) authorize(text []byte) (*Job, error) {
	dir, err := home.Locate()
	if err != nil {
		return nil, err
	}
	c, err := config.Load(dir)
	if err != nil {
		return nil, err
	}
	permit, err := c.Policy.Check(policy.ProcessSpawn)
	if err != nil {
		return nil, err
	}
	job, err := Authorize(c, permit, s.Request)
	if err != nil {
		return nil, err
	}
	network, _ := c.Policy.Check(policy.NetworkCall) // Ready refuses if it needs what was denied
	if err := job.Ready(network); err != nil {
		return nil, err
	}
	if !slices.Contains(job.tiers, s.Tier) {
		return nil, record.Because(record.PolicyRefused, "the config does not allow the %s tier", s.Tier)
	}
	if dir.CheckState() != nil || os.Remove(ticket(dir, text)) != nil {
		return nil, record.Because(record.PolicyRefused, "the executor did not issue this order")
	}
	return job, nil
}

func (j *Job) spec(o order) sandbox.Spec {
	c := j.config
	spec := sandbox.Spec{
		Tier: o.Tier, Dirs: o.Dirs, Place: j.place, Env: j.env, Program: j.program.Path,
		Network: j.permissions.Network, WriteTree: j.permissions.WriteTree, Readable: j.permissions.Readable,
		Hidden: []string{string(c.Home), c.Home.Config(), c.Home.State(), c.KeyFile()},
	}
	for _, path := range o.Secrets {
		spec.Hidden = append(spec.Hidden, string(path))
	}
	// Tests of a linked worktree may call git, which needs the main repository.
	if repo, err := subject.Find(j.place.Checkout, c.Roots); err == nil && c.Roots.Holds(repo.Common) && repo.Linked(j.place.Checkout) &&
		!roots.Within(j.place.Checkout, repo.Common) {
		spec.Readable = append(spec.Readable, repo.Common)
	}
	return spec
}

// start starts the command from a thread that restricts itself first, and that then ends.
func start(box *sandbox.Box, job *Job, dirs sandbox.Dirs) (pid int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if err = box.Restrict(); err != nil {
			err = oneLine(err)
			return
		}
		pid, err = syscall.ForkExec(job.program.Path, job.executed(dirs.Reports()), &syscall.ProcAttr{
			Dir: job.place.Dir, Env: append(box.Env.List(), "PWD="+job.place.Dir), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true},
		})
		if err != nil {
			err = record.Because(record.StartFailed, "%s could not be started: %v", job.program.Path, err).
				Try("a script needs a #! line; if its interpreter, or what it links to, lies outside the sandbox's view, list that under readable in the rule")
		}
	}()
	<-done
	return pid, err
}

// watch waits until the command and all its descendants are gone.
func (s *supervisor) watch(f *family, timeout time.Duration, run *record.Run) {
	exited, empty := f.reap()
	stopped, orphaned := make(chan struct{}), make(chan struct{})
	go func() {
		if _, err := s.lifeline.ReadByte(); err == nil {
			close(stopped)
			_, _ = io.Copy(io.Discard, s.lifeline)
		}
		close(orphaned)
	}()
	patience := grace
	select {
	case <-exited:
		run.Leftovers, patience = f.count(), 0
	case <-time.After(timeout):
		run.TimedOut = true
	case <-stopped:
	case <-orphaned:
		patience = 0
	}
	if patience > 0 {
		f.signal(unix.SIGTERM)
		f.signal(unix.SIGCONT)
		select {
		case <-empty:
		case <-orphaned:
		case <-time.After(patience):
		}
	}
	f.killUntil(empty)
	select {
	case <-exited:
	default:
		return
	}
	if f.status.Signaled() {
		run.Signal = new(record.Signal(signalName(f.status.Signal())))
	} else {
		run.ExitCode = new(f.status.ExitStatus())
	}
}

func signalName(signal syscall.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return fmt.Sprintf("SIG%d", int(signal))
}
