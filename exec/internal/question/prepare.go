package question

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/prepare"
	"fornax-acquire-exec/internal/kept"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// A preparation is what a workspace remembers of its prepare steps.
type preparation struct {
	// lease is nil if the Plan has no keep step.
	lease *kept.Lease
	// troubles are the steps that did not stop the rerun, and yet may be why its command fails.
	troubles []prepare.Ended
}

// Prepare runs the tree's steps in order. It stops at the first that fails and is not optional.
func (w *Workspace) Prepare(ctx context.Context) ([]document.Prepared, error) {
	if w.needs.mismatch != nil {
		return nil, w.needs.mismatch
	}
	if err := w.writeOut(ctx); err != nil {
		return nil, err
	}
	for _, step := range w.needs.withheld {
		if step.Hazard != nil && step.Stops() {
			return nil, step.Result()
		}
		if step.Troubled() {
			w.troubles = append(w.troubles, step)
		}
	}
	keeping := w.leaseKept()
	launches := w.plan.Variants()[w.needs.variant].Prepare
	var chosen []int
	for i, launch := range launches {
		alreadyWarm := launch.Step.Warm && keeping.isFresh
		if !alreadyWarm {
			chosen = append(chosen, i)
		}
	}

	var prepared []document.Prepared
	for n, i := range chosen {
		done, err := w.runStep(ctx, i, launches[i])
		if done.started {
			prepared = append(prepared, done.record)
		}
		if err != nil {
			return prepared, err
		}
		if done.Stops() {
			return prepared, w.stoppedBy(done.Ended)
		}
		if done.Troubled() {
			w.troubles = append(w.troubles, done.Ended)
		}
		keeping.note(done)
		keepsLater := slices.ContainsFunc(chosen[n+1:], func(later int) bool { return launches[later].Step.Keep })
		if launches[i].Step.Keep && !keepsLater && len(prepared) > 0 {
			prepared[len(prepared)-1].NotKept = w.keep(ctx, keeping)
		}
	}
	return prepared, nil
}

// tree is the workspace's files as they stand before any step.
func (w *Workspace) tree() prepare.Tree {
	place := w.terms.Place
	files := prepare.Carrying{
		Commit:   prepare.Dir(cmp.Or(w.dirs.Source, place.Checkout)),
		Worktree: prepare.Dir(place.Checkout),
		Paths:    w.dirs.Carried,
	}
	return prepare.Tree{Files: files, Dir: place.Relative()}
}

// explain adds to the result of the command what the preparation knows of its cause.
func (w *Workspace) explain(result record.Result) record.Result {
	if len(w.troubles) > 0 {
		result = prepare.Gravest(w.troubles).Explain(result)
	}
	return w.suggestCarry(result)
}

// stoppedBy is the result of a step that ends the rerun. Unless its cause is known, that may be an earlier step.
func (w *Workspace) stoppedBy(step prepare.Ended) record.Result {
	result := step.Result()
	if result.Hint != "" {
		return w.suggestCarry(result)
	}
	return w.explain(result)
}

// A keeping is how the keep steps of one preparation stand.
type keeping struct {
	// inputs stands for what the warm steps depend on, and isFresh is set if they lately ran on it.
	inputs     record.Digest
	isFresh    bool
	warmRan    bool
	warmFailed bool
	// otherRan is set once a step that is not a keep step has run.
	otherRan bool
	// obstacle is why nothing can be kept.
	obstacle error
}

func (k *keeping) note(done ranStep) {
	if !done.Step.Keep {
		k.otherRan = true
		return
	}
	if k.otherRan {
		k.obstacle = errors.New("a keep step came after another step, whose writes to the checkout could steer it")
	}
	if done.Step.Warm {
		k.warmRan = true
		k.warmFailed = k.warmFailed || done.Failure != ""
	}
	if done.started && done.record.ExitCode == nil {
		k.obstacle = errors.New("a keep step was killed, perhaps in the middle of a write")
	}
}

// leaseKept shows the workspace what earlier keep steps added. A store that cannot be read only costs time.
func (w *Workspace) leaseKept() *keeping {
	var steps []grants.Step
	for _, launch := range w.terms.Prepare {
		steps = append(steps, launch.Step)
	}
	if !slices.ContainsFunc(steps, func(step grants.Step) bool { return step.Keep }) {
		return &keeping{}
	}
	store := kept.Store{Home: w.terms.Home, Cap: int64(w.terms.MaxCache)}
	lease, err := store.Lease(kept.Owner{
		Checkout: w.terms.Place.Checkout,
		Rule:     w.terms.Grant.Name,
		Steps:    prepare.KeepSteps(steps),
	})
	if err != nil {
		return &keeping{obstacle: err}
	}
	w.lease = lease
	w.dirs.Kept = lease.Dir()
	tree := w.tree()
	inputs := tree.WarmInputs(steps, w.terms.Command.Argv, w.terms.Command.Program.SHA256)
	k := &keeping{inputs: inputs, isFresh: lease.Fresh(inputs)}
	// Before any step has run, since what it steers could remove the file.
	if file := tree.Steering(); file != "" {
		k.obstacle = fmt.Errorf("by %s, the checkout could choose where a step writes", termtext.Word(file))
	}
	return k
}

// keep stores what the keep steps added. It returns why not, if it could not.
func (w *Workspace) keep(ctx context.Context, k *keeping) (whyNot string) {
	if k.obstacle != nil {
		return k.obstacle.Error()
	}
	var warmed record.Digest
	if k.warmRan && !k.warmFailed {
		warmed = k.inputs
	}
	w.display.Progress("keeping the caches")
	if err := w.lease.Add(ctx, w.dirs.Additions(), warmed); err != nil {
		return err.Error()
	}
	return ""
}

// releaseKept lets the store replace or evict what the workspace has been reading.
func (w *Workspace) releaseKept() {
	if w.lease != nil {
		_ = w.lease.Release() // the next rerun's release sweeps again
		w.lease = nil
	}
}
