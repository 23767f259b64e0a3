package question

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"fornax-acquire-exec/exec/internal/prepare"
	"fornax-acquire-exec/internal/change/installed"
	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/committree"
	"fornax-acquire-exec/internal/git/subject"
	"fornax-acquire-exec/internal/record"
)

// Commits makes workspaces of a checkout's commits. Those of one lane take turns in one directory, so each
// costs only the files in which it differs from the one before.
type Commits struct {
	*git.Repository
	// Carried are the paths, from the checkout's top, that each takes from the working tree.
	Carried []string
	Lister  *committree.Lister

	// ofWorkspaces are the node_modules that come with a carried one, to each commit that has their workspace.
	ofWorkspaces []string

	checkout *Checkout
	// writing is held while any lane's directory is written.
	writing sync.Mutex
	lanes   map[int]*laneDir
}

// A laneDir is where a lane's trees are written out.
type laneDir struct {
	committree.Dir
	written *committree.Listing
}

// Commits opens the repository, which stays open until the Checkout is closed. All the trees are on one
// branch, which is that of this side's revision, or else the working tree's.
func (c *Checkout) Commits(ctx context.Context, revision string, carry []string) (*Commits, error) {
	carried, err := committree.Carried(c.Terms.Place, carry)
	if err != nil {
		return nil, err
	}
	ofWorkspaces := installed.OfWorkspaces(c.worktree(), carried)
	ofWorkspaces = committree.CarriedBeside(c.Terms.Place.Checkout, carried, ofWorkspaces)
	c.carried = slices.Concat(carried, ofWorkspaces)
	c.Progress("reading the commits")
	c.repository, err = openRepository(ctx, c.git, c.scratch)
	if err != nil {
		return nil, err
	}
	lister := committree.New(c.repository)
	lister.Branch = c.repository.BranchFor(ctx, revision)
	return &Commits{
		Repository:   c.repository,
		Carried:      carried,
		ofWorkspaces: ofWorkspaces,
		checkout:     c,
		Lister:       lister,
		lanes:        map[int]*laneDir{},
	}, nil
}

// ListRevision is List for a typed revision.
func (c *Commits) ListRevision(ctx context.Context, revision string) (*committree.Listing, error) {
	commit, err := c.Resolve(revision)
	if err != nil {
		return nil, err
	}
	return c.List(ctx, commit.Hash)
}

// List refuses a commit that cannot be written out, or not with the carried paths.
func (c *Commits) List(ctx context.Context, commit git.Hash) (*committree.Listing, error) {
	listing, err := c.Lister.List(ctx, commit)
	if err != nil {
		return nil, err
	}
	return listing, c.Check(listing)
}

// Check refuses a listing that is too large, or that a carried path would replace a part of.
func (c *Commits) Check(listing *committree.Listing) error {
	if maxDisk := c.checkout.Terms.Limits.Disk; maxDisk > 0 && listing.Bytes() > int64(maxDisk) {
		return record.Because(record.LimitExceeded, "the files of %s alone are larger than max_disk",
			listing.Commit().Hash.Short()).Try("raise max_disk")
	}
	return listing.CheckCarried(c.Carried)
}

// Snapshot lists the working tree as it now is, without what git ignores.
func (c *Commits) Snapshot(ctx context.Context, head *committree.Listing) (*committree.Listing, error) {
	listing, err := head.Worktree(ctx, c.checkout.Terms.Hidden, c.Carried)
	if err != nil {
		return nil, err
	}
	return listing, c.Check(listing)
}

// MatchCarried makes a tree refuse to run if the carried dependencies are not those that its files name, or still
// have one that it has dropped since the files before.
func (c *Commits) MatchCarried(needs Needs, before, files fs.FS) Needs {
	needs.mismatch = installed.Check(before, files, c.checkout.worktree(), c.Carried)
	return needs
}

// Examine adds a commit's files to the facts.
func (c *Commits) Examine(files fs.FS) Needs {
	return c.checkout.examine(prepare.Carrying{
		Commit:   files,
		Worktree: c.checkout.worktree(),
		Paths:    append(slices.Clone(c.Carried), ".git"), // once written out, the commit has one too
	})
}

// Subject describes a commit with the carried paths.
func (c *Commits) Subject(ctx context.Context, commit git.Commit) *record.Subject {
	carried := c.checkout.carried
	if len(c.ofWorkspaces) > 0 {
		if listing, err := c.Lister.List(ctx, commit.Hash); err == nil { // or else it cannot run
			carried = c.CarriedInto(listing)
		}
	}
	return subject.OfCommit(ctx, c.Repository, commit, carried)
}

// CarriedInto lists all that a commit takes from the working tree.
func (c *Commits) CarriedInto(listing *committree.Listing) []string {
	carried := slices.Clone(c.Carried)
	for _, dir := range c.ofWorkspaces {
		if listing.HasRoomFor(dir) {
			carried = append(carried, dir)
		}
	}
	return carried
}

// Workspace is WorkspaceIn the first lane.
func (c *Commits) Workspace(s *Session, listing *committree.Listing, needs Needs) *Workspace {
	return c.WorkspaceIn(0, s, listing, needs)
}

// WorkspaceIn makes nothing on disk yet. Only one workspace of a lane may be at work at a time.
func (c *Commits) WorkspaceIn(lane int, s *Session, listing *committree.Listing, needs Needs) *Workspace {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.lanes[lane] == nil {
		c.lanes[lane] = &laneDir{Dir: committree.Dir{Path: fmt.Sprintf("%s/commit%d", c.checkout.scratch.Path, lane)}}
	}
	dir := c.lanes[lane]
	w := s.Worktree(needs)
	w.dirs.Source = dir.Path
	w.dirs.Carried = slices.Concat(c.CarriedInto(listing), c.Lister.Borrowed())
	w.writeOut = func(ctx context.Context) error {
		c.writing.Lock()
		defer c.writing.Unlock()
		if dir.written == listing {
			return nil
		}
		dir.written = nil
		w.display.Progress("writing out " + listing.Commit().Hash.Short())
		if err := dir.Write(ctx, listing); err != nil {
			return err
		}
		dir.written = listing
		return nil
	}
	return w
}
