// Package rerun is the only package that starts a process. A Runner starts this binary again as a
// supervisor, which decides for itself, builds the sandbox, and starts the command once its Plan is
// cleared. Git does the same for the host's git. AskProgram starts the operator's approval command.
package rerun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"fornax-acquire-exec/exec/internal/clearance"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/limits"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
)

// A Runner makes the runs of one Plan, and no more of them than it allows.
type Runner struct {
	*tierChoice
	plan    gate.Plan
	pending clearance.Pending
	runs    atomic.Int64
}

// NewRunner starts nothing yet.
func NewRunner(plan gate.Plan, pending clearance.Pending) *Runner {
	return &Runner{tierChoice: newTierChoice(plan.Terms().Tiers), plan: plan, pending: pending}
}

// Handlers take what comes out of a run while it lasts.
type Handlers struct {
	Output io.Writer
	// Log returns the place for what a service prints.
	Log func(service string) io.Writer
	// Listeners gets those that the launch has on the sandbox's loopback, and closes them. It must not block.
	Listeners func(Listeners)
}

// Run makes one run, in the strongest tier that the host does not refuse. Nothing that it started is
// alive when it returns. Beside an error, the launch was not started.
func (r *Runner) Run(ctx context.Context, spec RunSpec, out Handlers) (Outcome, error) {
	launch, err := r.plan.Launch(spec.Launch)
	if err != nil {
		return Outcome{}, err
	}
	if most := r.plan.Facts().MaxRuns; !launch.IsStep() && r.runs.Add(1) > int64(most) {
		return Outcome{}, fmt.Errorf("the plan allows only %s", record.Plural(most, "run"))
	}
	var outcome Outcome
	err = r.try(func(tier record.Tier) (err error) {
		outcome, err = r.runIn(ctx, tier, launch, spec, out)
		return err
	})
	outcome.Run.Sandbox.Fallback = r.fallback()
	return outcome, err
}

func (r *Runner) runIn(
	ctx context.Context, tier record.Tier, launch gate.Launch, spec RunSpec, out Handlers,
) (Outcome, error) {
	dir := r.plan.Terms().Home
	limits.MakeRoom()
	std := streams{errors: out.Output}
	longest := launch.Timeout
	for _, service := range r.plan.Services(spec.Launch) {
		std.logs = append(std.logs, out.Log(service.Name))
		longest = launch.Timeout + longestStart
	}
	child, err := spawnSupervisor(tier, launch.Network, withHome(r.plan.Host().Env, dir), std)
	if err != nil {
		return Outcome{}, err
	}
	defer child.end()
	if err := child.instruct(dir, request{RunSpec: spec, Tier: tier, Plan: requestFor(r.plan)}); err != nil {
		return Outcome{}, err
	}

	cleared, err := r.pending()
	if err != nil {
		return Outcome{}, err
	}
	if err := cleared.Check(r.plan); err != nil {
		return Outcome{}, err
	}
	defer context.AfterFunc(ctx, child.stop)()
	tree := child.awaitSandbox(launch, out.Listeners)
	if ctx.Err() != nil {
		_ = tree.Close() // there may be none
		return Outcome{}, context.Cause(ctx)
	}
	child.control.send(startByte)
	return child.awaitOutcome(tier, longest, tree)
}

// TryTier does a tier's whole set-up on an empty directory, and runs nothing in it.
func TryTier(ctx context.Context, tier record.Tier) (record.Sandbox, error) {
	space, err := scratch.New(nowhere, "")
	if err != nil {
		return record.Sandbox{}, err
	}
	defer space.Close()
	spec := RunSpec{Dirs: scratch.Dirs{Scratch: space.Path}}
	text, err := json.Marshal(request{RunSpec: spec, Tier: tier, Executor: sandbox.Self()})
	if err != nil {
		return record.Sandbox{}, err
	}
	env := gate.Allowlisted(environ.Parse(os.Environ()), nil)
	child, err := spawnSupervisor(tier, false, env, streams{errors: io.Discard})
	if err != nil {
		return record.Sandbox{}, err
	}
	defer child.end()
	if err := child.control.sendRequest(text); err != nil {
		return record.Sandbox{}, err
	}
	defer context.AfterFunc(ctx, child.stop)()
	outcome, err := child.awaitOutcome("", 0, child.awaitSandbox(gate.Launch{}, nil))
	if err == nil && outcome.Run.Sandbox.Tier == "" {
		return record.Sandbox{}, errors.New("the supervisor died")
	}
	return outcome.Run.Sandbox, err
}

// nowhere is a place that controls no path.
var nowhere = fspath.Place{Dir: os.DevNull, Checkout: os.DevNull}
