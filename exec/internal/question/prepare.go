package question

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/prepare"
	"fornax-acquire-exec/internal/kept"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// A preparation is what a site remembers of its prepare steps.
type preparation struct {
	// lease is nil if the Plan has no keep step.
	lease *kept.Lease
	// troubles are the steps that did not stop the rerun, and yet may be why its command fails.
	troubles []prepare.Ended
}

// Prepare runs, in order, those of the Plan's steps that the tree needs. It stops at the first that
// fails and is not optional.
func (site *Site) Prepare(ctx context.Context) ([]record.Prepared, error) {
	if len(site.terms.Prepare) == 0 {
		return nil, nil
	}
	var steps []grants.Step
	for _, launch := range site.terms.Prepare {
		steps = append(steps, launch.Step)
	}
	tree := site.stepTree()
	keeping := site.leaseKept(tree, steps)
	chosen := site.chooseSteps(tree, steps, keeping.isFresh)

	var prepared []record.Prepared
	for n, i := range chosen {
		done, err := site.runStep(ctx, i)
		if done.started {
			prepared = append(prepared, done.record)
		}
		if err != nil {
			return prepared, err
		}
		if done.Stops() {
			return prepared, site.stoppedBy(done.Ended)
		}
		if done.Troubled() {
			site.troubles = append(site.troubles, done.Ended)
		}
		keeping.note(done)
		keepsLater := slices.ContainsFunc(chosen[n+1:], func(later int) bool { return steps[later].Keep })
		if steps[i].Keep && !keepsLater && len(prepared) > 0 {
			prepared[len(prepared)-1].NotKept = site.keep(ctx, keeping)
		}
	}
	return prepared, nil
}

func (site *Site) stepTree() prepare.Tree {
	place := site.terms.Place
	dir, _ := filepath.Rel(place.Checkout, place.Dir) // the one holds the other
	return prepare.Tree{
		Root:        cmp.Or(site.dirs.Source, place.Checkout),
		Dir:         dir,
		Carried:     site.dirs.Carried,
		CarriedFrom: place.Checkout,
	}
}

// chooseSteps returns the indexes of the steps to run.
func (site *Site) chooseSteps(tree prepare.Tree, steps []grants.Step, isFresh bool) []int {
	var chosen []int
	for i, step := range steps {
		switch {
		case step.Warm && isFresh || !tree.Needs(step):
		case step.NeedsHost && len(step.AllHosts()) == 0:
			site.troubles = append(site.troubles, prepare.WithoutHosts(step, site.terms.Grant.Name))
		default:
			chosen = append(chosen, i)
		}
	}
	return chosen
}

// explain adds to the result of the command what the preparation knows of its cause.
func (site *Site) explain(result record.Result) record.Result {
	if len(site.troubles) == 0 {
		return result
	}
	return prepare.Gravest(site.troubles).Explain(result)
}

// stoppedBy is the result of a step that ends the rerun. Unless its cause is known, that may be an earlier step.
func (site *Site) stoppedBy(step prepare.Ended) record.Result {
	result := step.Result()
	if result.Hint != "" {
		return result
	}
	return site.explain(result)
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

// leaseKept shows the site what earlier keep steps added. A store that cannot be read only costs time.
func (site *Site) leaseKept(tree prepare.Tree, steps []grants.Step) *keeping {
	if !slices.ContainsFunc(steps, func(step grants.Step) bool { return step.Keep }) {
		return &keeping{}
	}
	store := kept.Store{Home: site.terms.Home, Cap: int64(site.terms.MaxCache)}
	lease, err := store.Lease(kept.Owner{
		Checkout: site.terms.Place.Checkout,
		Rule:     site.terms.Grant.Name,
		Steps:    prepare.KeepSteps(steps),
	})
	if err != nil {
		return &keeping{obstacle: err}
	}
	site.lease = lease
	site.dirs.Kept = lease.Dir()
	inputs := tree.WarmInputs(steps, site.terms.Command.Argv, site.terms.Command.Program.SHA256)
	k := &keeping{inputs: inputs, isFresh: lease.Fresh(inputs)}
	// Before any step has run, since what it steers could remove the file.
	if file := tree.Steering(); file != "" {
		k.obstacle = fmt.Errorf("by %s, the checkout could choose what a step runs or writes", termtext.Word(file))
	}
	return k
}

// keep stores what the keep steps added. It returns why not, if it could not.
func (site *Site) keep(ctx context.Context, k *keeping) (whyNot string) {
	if k.obstacle != nil {
		return k.obstacle.Error()
	}
	var warmed record.Digest
	if k.warmRan && !k.warmFailed {
		warmed = k.inputs
	}
	site.watcher.Progress("keeping the caches")
	if err := site.lease.Add(ctx, site.dirs.Additions(), warmed); err != nil {
		return err.Error()
	}
	return ""
}

// releaseKept lets the store replace or evict what the site has been reading.
func (site *Site) releaseKept() {
	if site.lease != nil {
		_ = site.lease.Release() // the next rerun's release sweeps again
		site.lease = nil
	}
}
