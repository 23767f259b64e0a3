package compare

import (
	"context"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/git/committree"
)

// The names of two trees, for the status line.
const (
	baseName      = "the base"
	sideTestsName = "this side's tests on the base"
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
	if c.ahead != nil && c.ahead.tree.listing.SameFiles(listing) {
		c.awaitAhead()
	}
	if t := c.known(listing); t != nil {
		return t
	}
	t, workspace := c.newTree(0, listing, needs, name)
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

// startAhead does nothing unless there is a second lane.
func (c *Comparison) startAhead(ctx context.Context, listing *committree.Listing, needs question.Needs, name string) {
	if c.session.Lanes(ctx) == 1 {
		return
	}
	t, workspace := c.newTree(1, listing, needs, name)
	done := make(chan struct{})
	c.ahead = &runAhead{tree: t, done: done}
	go func() {
		defer close(done)
		t.Summary = workspace.Test(ctx).Summary()
	}()
}

func (c *Comparison) awaitAhead() {
	if c.ahead == nil {
		return
	}
	<-c.ahead.done
	c.trees = append(c.trees, c.ahead.tree)
	c.ahead = nil
}
