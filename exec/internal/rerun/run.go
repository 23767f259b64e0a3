// Package rerun is the only package that starts a process. Run starts this binary again as a
// supervisor, which decides for itself, builds the sandbox, and starts the command once its Plan is
// cleared. AskProgram starts the operator's approval command.
package rerun

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/limits"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
)

// Outlets take what comes out of a run while it lasts.
type Outlets struct {
	Output io.Writer
	// Doors gets the listeners that the launch has on the sandbox's loopback, and closes them. It must not block.
	Doors func(Doors)
}

// Run does one run of a Plan. Nothing that it started is alive when it returns. Beside an error, the
// command was not started.
func Run(ctx context.Context, plan gate.Plan, clearance gate.Clearance, order Order, out Outlets) (Ending, error) {
	if plan.Digest() == "" {
		return Ending{}, errors.New("the gates made no such plan")
	}
	terms := plan.Terms()
	launch, err := order.launch(terms)
	if err != nil {
		return Ending{}, err
	}
	host := plan.Host()
	if _, passed := host.Env["FORNAX_HOME"]; !passed {
		host.Env["FORNAX_HOME"] = string(terms.Home)
	}
	limits.MakeRoom()
	child, err := spawnSupervisor(order.Tier, launch.Network, host.Env, out.Output)
	if err != nil {
		return Ending{}, err
	}
	defer child.end()

	text, err := json.Marshal(brief{
		Order:     order,
		Request:   &terms.Request,
		Hashed:    host.Hashed,
		Plan:      plan.Digest(),
		Executor:  sandbox.Self(),
		MostTasks: int(limits.MostTasks()),
	})
	if err != nil {
		return Ending{}, err
	}
	pass := ticket{home: terms.Home, brief: text}
	if err := pass.issue(); err != nil {
		return Ending{}, err
	}
	defer os.Remove(pass.path())
	if err := child.line.sendBrief(text); err != nil {
		return Ending{}, err
	}

	cleared, err := clearance()
	if err != nil {
		return Ending{}, err
	}
	if !cleared.Covers(plan) {
		return Ending{}, errors.New("this plan was not cleared")
	}
	defer context.AfterFunc(ctx, child.stop)()
	tree := child.awaitSandbox(launch, out.Doors)
	if ctx.Err() != nil {
		_ = tree.Close() // there may be none
		return Ending{}, context.Cause(ctx)
	}
	child.line.send(startByte)
	return child.awaitEnding(order.Tier, launch.Timeout, tree)
}

// TryTier does a tier's whole set-up on an empty directory, and runs nothing in it.
func TryTier(ctx context.Context, tier record.Tier) (record.Sandbox, error) {
	space, err := scratch.New(nowhere, "")
	if err != nil {
		return record.Sandbox{}, err
	}
	defer space.Close()
	order := Order{Tier: tier, Dirs: scratch.Dirs{Scratch: space.Path}}
	text, err := json.Marshal(brief{Order: order, Executor: sandbox.Self()})
	if err != nil {
		return record.Sandbox{}, err
	}
	child, err := spawnSupervisor(tier, false, gate.Allowlisted(environ.Parse(os.Environ()), nil), io.Discard)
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
