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
	"strings"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/limits"
	"fornax-acquire-exec/exec/internal/sandbox/privileges"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/record"
)

const (
	// supervisorName is the argv[0] under which this binary is the supervisor.
	supervisorName = "fornax-acquire-exec-supervisor"
	maxRequest     = 16 << 20
)

// IsSupervisor reports whether this process was started as a supervisor.
func IsSupervisor() bool { return len(os.Args) > 0 && os.Args[0] == supervisorName }

func init() {
	if IsSupervisor() {
		// The main thread can never end, so it must not be the one that gets restricted.
		runtime.LockOSThread()
	}
}

// A supervisor confines one group of launches, runs it, ends all that it started, and replies.
type supervisor struct {
	request
	// text is the request as it came.
	text    []byte
	control controlSocket
	// executor is what the executor says after the request.
	executor *bufio.Reader
	meter    *limits.Meter
}

// Supervise is the supervisor's main. It believes nothing that the gates have not just allowed.
func Supervise() int {
	s, err := readRequest()
	if err != nil {
		fmt.Fprintln(os.Stderr, "the supervisor takes its orders only from fornax-acquire-exec")
		return record.ExitRefused
	}
	limits.Volunteer()
	if err := s.protect(); err != nil {
		return s.fail(setUpFailure(err))
	}
	if s.Plan == nil && s.Git == nil {
		return s.try()
	}
	allowed, err := s.decide()
	if err != nil {
		return s.fail(err)
	}
	space, err := scratch.Hold(s.Dirs.Scratch)
	if err != nil {
		return s.fail(err)
	}
	s.meter, err = limits.Open(allowed.confinement.Limits, policy.Count(s.MostTasks), s.placesWritten(allowed))
	if err != nil {
		return s.fail(setUpFailure(err))
	}
	defer s.meter.Close()
	g, err := s.build(allowed)
	if err != nil {
		return s.fail(err)
	}
	outcome, err := s.run(g)
	if s.control.sendReply(replyOf(outcome, err)) != nil {
		// The executor is gone, and cannot remove its files.
		g.confinement.Unmount()
		space.Remove()
	}
	return record.ExitOK
}

func readRequest() (*supervisor, error) {
	control, err := openControlSocket(controlFD)
	if err != nil {
		return nil, err
	}
	executor := bufio.NewReader(io.LimitReader(control.socket, maxRequest))
	text, err := executor.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	s := &supervisor{text: bytes.TrimSpace(text), control: control, executor: executor}
	return s, json.Unmarshal(text, &s.request)
}

// protect keeps our memory and our descriptors from the command.
func (s *supervisor) protect() error {
	if err := tiers.Backend(s.Tier).Enter(s.Executor); err != nil {
		return err
	}
	return privileges.Guard()
}

// A decision is what the gates allow one supervisor to start.
type decision struct {
	confinement gate.Confinement
	launch      gate.Launch
	services    []gate.Service
}

// decide takes the request through both gates again, from the config on disk.
func (s *supervisor) decide() (decision, error) {
	c, err := s.loadConfig()
	if err != nil {
		return decision{}, err
	}
	env := environ.Parse(os.Environ())
	if s.Git != nil {
		return s.decideGit(c, env)
	}
	return s.decidePlan(c, env)
}

func (s *supervisor) checkTier(allowed gate.Confinement) error {
	if !slices.Contains(allowed.Tiers, s.Tier) {
		return record.Because(record.PolicyRefused, "the config does not allow the %s tier", s.Tier)
	}
	return nil
}

func (s *supervisor) loadConfig() (*config.Config, error) {
	dir, err := home.Locate()
	if err != nil {
		return nil, err
	}
	if err := (token{home: dir, request: s.text}).redeem(); err != nil {
		return nil, err
	}
	return config.Load(dir)
}

// decidePlan must reach the executor's Plan. Otherwise the record would describe other permissions than the run had.
func (s *supervisor) decidePlan(c *config.Config, env environ.Env) (decision, error) {
	said, err := gate.Admit(c, gate.Host{Env: env, Hashed: s.Plan.Hashed, Salt: s.Plan.Salt}, s.Plan.Request)
	if err != nil {
		return decision{}, err
	}
	plan, err := said.Admitted.Plan(s.Plan.Facts)
	if err != nil {
		return decision{}, err
	}
	if err := s.checkTier(plan.Terms().Confinement); err != nil {
		return decision{}, err
	}
	if plan.Digest() != s.Plan.Digest {
		return decision{}, record.Because(record.PolicyRefused,
			"the config or the program changed after the gates had decided, so this run was not started").
			Try("run it again")
	}
	launch, err := plan.Launch(s.Launch)
	if err != nil {
		return decision{}, err
	}
	return decision{confinement: plan.Terms().Confinement, launch: launch, services: plan.Services(s.Launch)}, nil
}

func (s *supervisor) decideGit(c *config.Config, env environ.Env) (decision, error) {
	allowed, err := gate.AllowGit(c, env, s.Git.Checkout)
	if err != nil {
		return decision{}, err
	}
	if err := s.checkTier(allowed.Confinement()); err != nil {
		return decision{}, err
	}
	confinement, launch, err := allowed.Launch(s.Git.Call)
	return decision{confinement: confinement, launch: launch}, err
}

// run hands the executor its files, waits for the word that the Plan is cleared, and runs the group.
func (s *supervisor) run(g *group) (Outcome, error) {
	if err := s.control.sendFiles(g.files); err != nil {
		return Outcome{}, err
	}
	for _, file := range g.files {
		file.Close()
	}
	if word, err := s.executor.ReadByte(); err != nil || word != startByte {
		return Outcome{}, errors.New("the plan was not cleared")
	}
	return s.runGroup(g)
}

// try does the set-up for TryTier.
func (s *supervisor) try() int {
	empty := filepath.Join(s.Dirs.Scratch, "checkout")
	if err := os.Mkdir(empty, 0o700); err != nil {
		return s.fail(err)
	}
	confinement, err := tiers.Prepare(sandbox.Spec{
		Tier:  s.Tier,
		Dirs:  s.Dirs,
		Place: fspath.Place{Dir: empty, Checkout: empty},
		Env:   environ.Parse(os.Environ()),
	})
	if err != nil {
		return s.fail(setUpFailure(err))
	}
	if err := privileges.Drop(confinement, rawCalls); err != nil {
		return s.fail(setUpFailure(err))
	}
	s.replyWithoutFiles(reply{Outcome: Outcome{Run: record.Run{Sandbox: confinement.Sandbox}}})
	return record.ExitOK
}

// fail replies before the sandbox stands.
func (s *supervisor) fail(err error) int {
	s.replyWithoutFiles(replyOf(Outcome{}, err))
	return record.ExitRefused
}

func (s *supervisor) replyWithoutFiles(last reply) {
	// If either fails, no one is left to tell.
	_ = s.control.sendFiles(nil)
	_ = s.control.sendReply(last)
}

func replyOf(outcome Outcome, err error) reply {
	if refused, ok := errors.AsType[TierRefused](err); ok {
		return reply{Refused: refused}
	}
	if err != nil {
		return reply{Failure: new(record.ResultOf(err))}
	}
	return reply{Outcome: outcome}
}

// setUpFailure tells the host's lasting refusal of a tier, after which a weaker one may be tried,
// from a fault that may pass or that the checkout can cause.
func setUpFailure(err error) error {
	if result, ok := errors.AsType[record.Result](err); ok {
		return result
	}
	firstLine, _, _ := strings.Cut(err.Error(), "\n")
	if errors.Is(err, sandbox.ErrRefused) {
		return TierRefused(firstLine)
	}
	return record.Because(record.SandboxUnavailable, "%s", firstLine)
}
