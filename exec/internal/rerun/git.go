package rerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/git/gitcmd"
	"fornax-acquire-exec/internal/record"
)

// maxGitErrors is how much is kept of what git says on its standard error.
const maxGitErrors = 2 << 10

// Git starts the host's git for one checkout, in a sandbox like any command's.
type Git struct {
	allowed    gate.Git
	tiers      *tierChoice
	scratchDir string
	starts     atomic.Int64
}

// NewGit starts nothing yet. The sandboxes keep their files in scratchDir, which no other Git may use.
func NewGit(allowed gate.Git, scratchDir string) *Git {
	return &Git{allowed: allowed, tiers: newTierChoice(allowed.Confinement().Tiers), scratchDir: scratchDir}
}

// Start implements gitcmd.Start.
func (g *Git) Start(ctx context.Context, call gitcmd.Call) (*gitcmd.Process, error) {
	_, launch, err := g.allowed.Launch(call)
	if err != nil {
		return nil, err
	}
	var process *gitcmd.Process
	err = g.tiers.try(func(tier record.Tier) (err error) {
		spec := RunSpec{Dirs: scratch.Dirs{Scratch: g.scratchDir, Site: int(g.starts.Add(1))}}
		process, err = g.startIn(ctx, tier, launch, spec, call)
		return err
	})
	return process, err
}

func (g *Git) startIn(
	ctx context.Context, tier record.Tier, launch gate.Launch, spec RunSpec, call gitcmd.Call,
) (*gitcmd.Process, error) {
	p, err := g.spawn(tier)
	if err != nil {
		return nil, err
	}
	confinement := g.allowed.Confinement()
	asked := request{RunSpec: spec, Tier: tier, Git: &gitRequest{Checkout: confinement.Place.Checkout, Call: call}}
	if err := p.child.instruct(confinement.Home, asked); err != nil {
		p.close()
		return nil, err
	}
	p.forget = context.AfterFunc(ctx, p.child.stop)
	tree := p.child.awaitSandbox(launch, nil)
	if tree == nil {
		defer p.close()
		_, err := p.child.awaitOutcome(tier, 0, nil)
		return nil, cmp.Or[error](context.Cause(ctx), err, record.Because(record.StatusLost, "git's supervisor died"))
	}
	tree.Close()
	p.child.control.send(startByte)
	return &gitcmd.Process{Stdin: p.input, Stdout: p.output, Stop: sync.OnceValue(p.stop)}, nil
}

// A gitProcess is a supervisor of git, with our ends of git's standard streams.
type gitProcess struct {
	child         *child
	input, output *os.File
	errors        headBuffer
	// forget stops watching the context.
	forget func() bool
}

func (g *Git) spawn(tier record.Tier) (*gitProcess, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, setUpFailure(err)
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		input.Close()
		return nil, setUpFailure(err)
	}
	defer stdout.Close()
	widen(stdout)

	p := &gitProcess{input: input, output: output, forget: func() bool { return false }}
	// The supervisor needs HOME to read a ~ in the config. git gets only what its launch names.
	env := withHome(gate.Allowlisted(environ.Parse(os.Environ()), nil), g.allowed.Confinement().Home)
	p.child, err = spawnSupervisor(tier, false, env, streams{input: stdin, output: stdout, errors: &p.errors})
	if err != nil {
		input.Close()
		output.Close()
		return nil, err
	}
	// Git starts nothing, and it lives beside other supervisors, whose processes must not be taken for its own.
	p.child.orphans = nil
	return p, nil
}

func (p *gitProcess) stop() error {
	p.child.stop()
	outcome, err := p.child.awaitOutcome("", 0, nil)
	p.close()
	if refused, ok := errors.AsType[TierRefused](err); ok { // at its last step, when git had been handed out
		return record.Because(record.SandboxUnavailable, "this host refuses the sandbox (%s)", refused)
	}
	switch {
	case err != nil:
		return err
	case outcome.Stopped != nil:
		return *outcome.Stopped
	case outcome.Run.ExitCode != nil && *outcome.Run.ExitCode == 0:
		return nil
	case len(p.errors) == 0:
		return errors.New("git was ended")
	}
	return fmt.Errorf("git: %s", strings.TrimSpace(string(p.errors)))
}

func (p *gitProcess) close() {
	p.forget()
	p.input.Close()
	p.output.Close()
	p.child.end()
}

// A headBuffer keeps the first maxGitErrors bytes that are written to it.
type headBuffer []byte

func (b *headBuffer) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), maxGitErrors-len(*b))]...)
	return len(p), nil
}
