package compare

import (
	"context"
	"slices"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/git/committree"
)

// The names of the other trees, for the status line.
const (
	baseName      = "the base"
	baseTestsName = "the base's tests here"
	sideTestsName = "this side's tests on the base"
)

// With enough --jobs, each tree has a lane of its own.
const (
	ownLane = iota
	baseLane
	baseTestsLane
	sideTestsLane
)

// known returns the tree with these files, if one has been run.
func (c *Comparison) known(listing *committree.Listing) *tree {
	for _, t := range c.trees {
		if t.listing.SameFiles(listing) {
			return t
		}
	}
	return nil
}

// run makes no run whose files equal another's.
func (c *Comparison) run(ctx context.Context, listing *committree.Listing, needs question.Needs, name string) *tree {
	if i := c.indexAhead(listing); i >= 0 {
		<-c.ahead[i].done
		c.trees = append(c.trees, c.ahead[i].tree)
		c.ahead = slices.Delete(c.ahead, i, i+1)
	}
	if t := c.known(listing); t != nil {
		return t
	}
	t, workspace := c.newTree(ownLane, listing, needs, name)
	t.Summary = workspace.Test(ctx).Summary()
	c.trees = append(c.trees, t)
	return t
}

func (c *Comparison) newTree(
	lane int, listing *committree.Listing, needs question.Needs, name string,
) (*tree, *question.Workspace) {
	workspace := c.commits.WorkspaceIn(lane, c.session, listing, needs)
	workspace.Quiet(name)
	if listing == c.change.Base {
		workspace.KeepArtifacts("base")
	}
	return &tree{listing: listing, runner: workspace}, workspace
}

// A runAhead is a tree that is run before it is asked for, beside another.
type runAhead struct {
	tree *tree
	done chan struct{}
}

// startOthers begins as many of the other trees as there are lanes for. The runs may yet show that a file has another
// role, and a mixed tree is then run again.
func (c *Comparison) startOthers(ctx context.Context) {
	change := c.change
	if change.Err != nil || !change.InPlace && change.Base.SameFiles(change.Here) {
		return
	}
	c.startAhead(ctx, baseLane, change.Base, c.needs.base, baseName)
	if len(change.Code) > 0 && len(change.testFiles()) > 0 {
		c.startAhead(ctx, baseTestsLane, change.sideWithBaseTests(), c.needs.baseTests, baseTestsName)
		c.startAhead(ctx, sideTestsLane, change.baseWithSideTests(), c.needs.sideTests, sideTestsName)
	}
}

// startAhead does nothing if there is no such lane, or if a tree with these files has been begun.
func (c *Comparison) startAhead(
	ctx context.Context, lane int, listing *committree.Listing, needs question.Needs, name string,
) {
	if lane >= c.session.Lanes(ctx) || c.isBegun(listing) {
		return
	}
	t, workspace := c.newTree(lane, listing, needs, name)
	done := make(chan struct{})
	c.ahead = append(c.ahead, runAhead{tree: t, done: done})
	go func() {
		defer close(done)
		t.Summary = workspace.Test(ctx).Summary()
	}()
}

func (c *Comparison) isBegun(listing *committree.Listing) bool {
	return c.known(listing) != nil || c.indexAhead(listing) >= 0
}

func (c *Comparison) indexAhead(listing *committree.Listing) int {
	return slices.IndexFunc(c.ahead, func(run runAhead) bool { return run.tree.listing.SameFiles(listing) })
}

func (c *Comparison) awaitAll() {
	for _, run := range c.ahead {
		<-run.done
	}
}
