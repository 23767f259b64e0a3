package question

import (
	"context"
	"slices"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/committree"
	"fornax-acquire-exec/internal/gitobj"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/subject"
)

// commits makes sites of a checkout's commits. They take turns in one directory, so each costs only
// the files in which it differs from the one before.
type commits struct {
	*committree.Repository
	terms   gate.Terms
	carried []string
	dir     committree.Dir
	current *Site
}

func openCommits(terms gate.Terms, carry []string) (*commits, error) {
	carried, err := committree.Carried(terms.Place, carry)
	if err != nil {
		return nil, err
	}
	repository, err := committree.Open(terms.Place.Checkout, terms.Roots.Holds)
	if err != nil {
		return nil, err
	}
	return &commits{Repository: repository, terms: terms, carried: carried}, nil
}

func checkRevisions(ctx context.Context, terms gate.Terms, carry, revisions []string) error {
	history, err := openCommits(terms, carry)
	if err != nil {
		return err
	}
	defer history.Close()
	return history.check(ctx, revisions)
}

// check refuses a revision that names no commit. A dry run, which gets no further, also lists each.
func (c *commits) check(ctx context.Context, revisions []string) error {
	for _, revision := range revisions {
		commit, err := c.Resolve(revision)
		if err != nil {
			return err
		}
		if !c.terms.Request.Preview {
			continue
		}
		if _, err := c.list(ctx, commit.Hash); err != nil {
			return err
		}
	}
	return nil
}

func (c *commits) listRevision(ctx context.Context, revision string) (*committree.Listing, error) {
	commit, err := c.Resolve(revision)
	if err != nil {
		return nil, err
	}
	return c.list(ctx, commit.Hash)
}

// list refuses a commit that cannot be written out, or not with the carried paths.
func (c *commits) list(ctx context.Context, commit gitobj.Hash) (*committree.Listing, error) {
	listing, err := c.List(ctx, commit)
	if err != nil {
		return nil, err
	}
	if maxDisk := c.terms.Limits.Disk; maxDisk > 0 && listing.Bytes() > int64(maxDisk) {
		return nil, record.Because(record.LimitExceeded, "the files of %s alone are larger than max_disk",
			gitobj.Recorded(commit).Short()).Try("raise max_disk")
	}
	if err := listing.CheckCarried(c.carried); err != nil {
		return nil, err
	}
	return listing, nil
}

func (c *commits) subject(ctx context.Context, commit gitobj.Commit) *record.Subject {
	return subject.OfCommit(ctx, c.terms.Place.Checkout, c.Store(), commit, c.carried)
}

// site writes a listing out. The site that it returned before can no longer be used.
func (c *commits) site(ctx context.Context, s *Session, listing *committree.Listing) (*Site, error) {
	if c.current != nil {
		c.current.Discard()
		c.current = nil
	}
	s.watcher.Progress("writing out " + gitobj.Recorded(listing.Commit().Hash).Short())
	c.dir.Path = s.Scratch() + "/commit"
	if err := c.dir.Write(ctx, listing); err != nil {
		return nil, err
	}
	c.current = s.NewSite(Tree{Source: c.dir.Path, Carried: slices.Concat(c.carried, c.Borrowed())})
	return c.current, nil
}
