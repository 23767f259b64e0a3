package question

import (
	"context"
	"io/fs"
	"slices"

	"fornax-acquire-exec/exec/internal/prepare"
	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/committree"
	"fornax-acquire-exec/internal/git/subject"
	"fornax-acquire-exec/internal/record"
)

// Commits makes workspaces of a checkout's commits. They take turns in one directory, so each costs only
// the files in which it differs from the one before.
type Commits struct {
	*git.Repository
	// Carried are the paths, from the checkout's top, that each takes from the working tree.
	Carried []string

	checkout *Checkout
	lister   *committree.Lister
	dir      committree.Dir
	current  *Workspace
}

// Commits opens the repository, which stays open until the Checkout is closed.
func (c *Checkout) Commits(ctx context.Context, carry []string) (*Commits, error) {
	carried, err := committree.Carried(c.Terms.Place, carry)
	if err != nil {
		return nil, err
	}
	c.carried = carried
	c.Progress("reading the commits")
	c.repository, err = openRepository(ctx, c.git, c.scratch)
	if err != nil {
		return nil, err
	}
	return &Commits{
		Repository: c.repository,
		Carried:    carried,
		checkout:   c,
		lister:     committree.New(c.repository),
		dir:        committree.Dir{Path: c.scratch.Path + "/commit"},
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
	listing, err := c.lister.List(ctx, commit)
	if err != nil {
		return nil, err
	}
	if maxDisk := c.checkout.Terms.Limits.Disk; maxDisk > 0 && listing.Bytes() > int64(maxDisk) {
		return nil, record.Because(record.LimitExceeded, "the files of %s alone are larger than max_disk",
			commit.Recorded().Short()).Try("raise max_disk")
	}
	if err := listing.CheckCarried(c.Carried); err != nil {
		return nil, err
	}
	return listing, nil
}

// Examine adds a commit's files to the facts.
func (c *Commits) Examine(files fs.FS) Needs {
	return c.checkout.examine(prepare.Carrying{
		Commit:   files,
		Worktree: prepare.Dir(c.checkout.Terms.Place.Checkout),
		Paths:    append(slices.Clone(c.Carried), ".git"), // once written out, the commit has one too
	})
}

// Subject describes a commit with the carried paths.
func (c *Commits) Subject(ctx context.Context, commit git.Commit) *record.Subject {
	return subject.OfCommit(ctx, c.Repository, commit, c.Carried)
}

// Workspace writes a listing out. The workspace that it returned before can no longer be used.
func (c *Commits) Workspace(
	ctx context.Context, s *Session, listing *committree.Listing, needs Needs,
) (*Workspace, error) {
	if c.current != nil {
		c.current.Discard()
		c.current = nil
	}
	s.Display.Progress("writing out " + listing.Commit().Hash.Recorded().Short())
	if err := c.dir.Write(ctx, listing); err != nil {
		return nil, err
	}
	carried := slices.Concat(c.Carried, c.lister.Borrowed())
	c.current = s.NewWorkspace(Tree{Source: c.dir.Path, Carried: carried, Needs: needs})
	return c.current, nil
}
