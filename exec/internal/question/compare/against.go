// Package compare asks how the tests differ between this side and a base commit.
package compare

import (
	"context"
	"regexp"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/git/committree"
	"fornax-acquire-exec/internal/record"
)

// Against is the question of `rerun --against`.
type Against struct {
	// At is this side's revision, or empty for the working tree.
	At    string
	Base  string
	Carry []string
	// WithTests picks the files of this side with which the base is run once more.
	WithTests committree.Globs
	AllowLost []*regexp.Regexp
}

// Probe implements question.Question.
func (Against) Probe() record.Probe { return record.RerunTest }

// Revisions implements question.Question.
func (q Against) Revisions() []string {
	if q.At == "" {
		return []string{q.Base}
	}
	return []string{q.At, q.Base}
}

// A tree is one set of files that may be run.
type tree struct {
	// listing is nil for the working tree.
	listing *committree.Listing
	needs   question.Needs
}

// A comparison is Against with all its trees read.
type comparison struct {
	Against
	commits    *question.Commits
	baseCommit record.Commit

	here tree
	// base is nil if it cannot be written out, and baseErr says why.
	base    *tree
	baseErr error
	// withTests is the base with this side's tests, and withNewTests with only those that it lacks.
	// Both are nil unless that changes the base.
	withTests, withNewTests *tree
	graftedFiles            int
}

// Gather implements question.Question.
func (q Against) Gather(ctx context.Context, checkout *question.Checkout) (question.Gathered, error) {
	commits, err := checkout.Commits(ctx, q.Carry)
	if err != nil {
		return question.Gathered{}, err
	}
	c := &comparison{Against: q, commits: commits}
	subject, err := c.gatherHere(ctx, checkout)
	if err != nil {
		return question.Gathered{}, err
	}
	if err := c.gatherBase(ctx, checkout); err != nil {
		return question.Gathered{}, err
	}
	trees := 2
	if c.withTests != nil {
		trees = 4
	}
	return question.Gathered{
		Subject: subject,
		Base:    c.baseCommit,
		MaxRuns: trees * checkout.Terms.Request.Repeat,
		Answer:  c.answer,
	}, nil
}

func (c *comparison) gatherHere(ctx context.Context, checkout *question.Checkout) (*record.Subject, error) {
	if c.At == "" {
		c.here = tree{needs: checkout.ExamineWorktree()}
		return checkout.Subject(ctx), nil
	}
	listing, err := c.commits.ListRevision(ctx, c.At)
	if err != nil {
		return nil, err
	}
	c.here = *c.examine(listing)
	return c.commits.Subject(ctx, listing.Commit()), nil
}

func (c *comparison) gatherBase(ctx context.Context, checkout *question.Checkout) error {
	commit, err := c.commits.Resolve(c.Base)
	if err != nil {
		return err
	}
	c.baseCommit = commit.Hash.Recorded()
	base, err := c.commits.List(ctx, commit.Hash)
	if err != nil && checkout.Terms.Request.Preview {
		return err
	}
	if err != nil {
		c.baseErr = err // this side can still be run
		return nil
	}
	c.base = c.examine(base)
	if len(c.WithTests) == 0 {
		return nil
	}

	graft, err := c.readGraft(ctx, checkout)
	if err != nil {
		return err
	}
	if graft.Len() == 0 {
		return record.Because(record.BadSelection, "--with-tests matches no file on this side").
			Try("a glob without a slash matches names at any depth; one with a slash starts at the checkout's top")
	}
	c.graftedFiles = graft.Len()
	if grafted := base.With(graft); !grafted.SameFiles(base) {
		c.withTests = c.examine(grafted)
		c.withNewTests = c.examine(base.WithNew(graft))
	}
	return nil
}

func (c *comparison) readGraft(ctx context.Context, checkout *question.Checkout) (committree.Graft, error) {
	if c.here.listing != nil {
		return c.here.listing.Graft(c.WithTests), nil
	}
	return c.base.listing.GraftWorktree(ctx, c.WithTests, checkout.Terms.Hidden, c.commits.Carried)
}

func (c *comparison) examine(listing *committree.Listing) *tree {
	return &tree{listing: listing, needs: c.commits.Examine(listing.Files())}
}

func (c *comparison) answer(ctx context.Context, s *question.Session) question.Findings {
	here := c.testHere(ctx, s)
	findings := here.Findings()
	if len(here.Runs) == 0 && here.Result.Verdict() == record.NotRun {
		return findings
	}
	all := c.testBase(ctx, s)
	all.here = here.Summary()
	findings.Comparison = c.describe(all)
	findings.Result = all.verdict(findings.Comparison)
	if ctx.Err() != nil {
		findings.Result = record.ResultOf(context.Cause(ctx))
	}
	return findings
}

func (c *comparison) testHere(ctx context.Context, s *question.Session) question.Side {
	if c.here.listing == nil {
		workspace := s.NewWorkspace(question.Tree{Needs: c.here.needs})
		defer workspace.Discard()
		return workspace.Test(ctx)
	}
	workspace, err := c.commits.Workspace(ctx, s, c.here.listing, c.here.needs)
	if err != nil {
		return question.NotRun(err)
	}
	return workspace.Test(ctx)
}

// testBase always runs the base as it was committed. With this side's tests alone, a test that this
// side deleted would be missing there too, and its loss would not show.
func (c *comparison) testBase(ctx context.Context, s *question.Session) sides {
	if c.base == nil {
		return sides{base: question.NotRun(c.baseErr).Summary()}
	}
	all := sides{base: c.testQuietly(ctx, s, c.base, "the base")}
	if c.withTests == nil {
		return all
	}
	if all.base.Result.Reason == record.UsageError { // the command may name a file that only this side has
		all.base = c.testQuietly(ctx, s, c.withNewTests, "the base with this side's new tests")
	}
	all.grafted = new(c.testQuietly(ctx, s, c.withTests, "the base with this side's tests"))
	return all
}

func (c *comparison) testQuietly(ctx context.Context, s *question.Session, t *tree, name string) question.Summary {
	workspace, err := c.commits.Workspace(ctx, s, t.listing, t.needs)
	if err != nil {
		return question.NotRun(err).Summary()
	}
	workspace.Quiet(name)
	return workspace.Test(ctx).Summary()
}

func (c *comparison) describe(all sides) *record.Comparison {
	described := all.compare(c.AllowLost)
	described.Base = c.baseCommit
	described.Carried = c.commits.Carried
	described.AtBase = recorded(all.base)
	for _, pattern := range c.AllowLost {
		described.AllowLost = append(described.AllowLost, pattern.String())
	}
	if len(c.WithTests) > 0 {
		described.WithTests = &record.WithTests{Globs: c.WithTests.Typed(), Files: c.graftedFiles}
	}
	if all.grafted != nil {
		described.WithTests.Result = recorded(*all.grafted)
	}
	return &described
}
