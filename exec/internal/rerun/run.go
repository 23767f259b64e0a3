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

// Outlets take what comes out of a run while it lasts.
type Outlets struct {
	Output io.Writer
	// Doors gets the listeners that the launch has on the sandbox's loopback, and closes them. It must not block.
	Doors func(Doors)
}

// Run makes one run, in the strongest tier that the host does not refuse. Nothing that it started is
// alive when it returns. Beside an error, the launch was not started.
func (r *Runner) Run(ctx context.Context, order Order, out Outlets) (Ending, error) {
	launch, err := r.plan.Launch(order.Launch)
	if err != nil {
		return Ending{}, err
	}
	if most := r.plan.Facts().MaxRuns; !launch.IsStep() && r.runs.Add(1) > int64(most) {
		return Ending{}, fmt.Errorf("the plan allows only %s", record.Plural(most, "run"))
	}
	var ending Ending
	err = r.try(func(tier record.Tier) (err error) {
		ending, err = r.runIn(ctx, tier, launch, order, out)
		return err
	})
	ending.Run.Sandbox.Fallback = r.fallback()
	return ending, err
}

func (r *Runner) runIn(
	ctx context.Context, tier record.Tier, launch gate.Launch, order Order, out Outlets,
) (Ending, error) {
	terms := r.plan.Terms()
	host := r.plan.Host()
	limits.MakeRoom()
	child, err := spawnSupervisor(tier, launch.Network, withHome(host.Env, terms.Home), streams{errors: out.Output})
	if err != nil {
		return Ending{}, err
	}
	defer child.end()
	err = child.instruct(terms.Home, brief{Order: order, Tier: tier, Plan: &planBrief{
		Request: terms.Request,
		Facts:   r.plan.Facts(),
		Hashed:  host.Hashed,
		Salt:    host.Salt,
		Digest:  r.plan.Digest(),
	}})
	if err != nil {
		return Ending{}, err
	}

	cleared, err := r.pending()
	if err != nil {
		return Ending{}, err
	}
	if err := cleared.Check(r.plan); err != nil {
		return Ending{}, err
	}
	defer context.AfterFunc(ctx, child.stop)()
	tree := child.awaitSandbox(launch, out.Doors)
	if ctx.Err() != nil {
		_ = tree.Close() // there may be none
		return Ending{}, context.Cause(ctx)
	}
	child.line.send(startByte)
	return child.awaitEnding(tier, launch.Timeout, tree)
}

// TryTier does a tier's whole set-up on an empty directory, and runs nothing in it.
func TryTier(ctx context.Context, tier record.Tier) (record.Sandbox, error) {
	space, err := scratch.New(nowhere, "")
	if err != nil {
		return record.Sandbox{}, err
	}
	defer space.Close()
	order := Order{Dirs: scratch.Dirs{Scratch: space.Path}}
	text, err := json.Marshal(brief{Order: order, Tier: tier, Executor: sandbox.Self()})
	if err != nil {
		return record.Sandbox{}, err
	}
	env := gate.Allowlisted(environ.Parse(os.Environ()), nil)
	child, err := spawnSupervisor(tier, false, env, streams{errors: io.Discard})
	if err != nil {
		return record.Sandbox{}, err
	}
	defer child.end()
	if err := child.line.sendBrief(text); err != nil {
		return record.Sandbox{}, err
	}
	defer context.AfterFunc(ctx, child.stop)()
	ending, err := child.awaitEnding("", 0, child.awaitSandbox(gate.Launch{}, nil))
	if err == nil && ending.Run.Sandbox.Tier == "" {
		return record.Sandbox{}, errors.New("the supervisor died")
	}
	return ending.Run.Sandbox, err
}

// nowhere is a place that controls no path.
var nowhere = fspath.Place{Dir: os.DevNull, Checkout: os.DevNull}
