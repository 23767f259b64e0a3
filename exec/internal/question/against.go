package question

import (
	"context"
	"regexp"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/committree"
	"fornax-acquire-exec/internal/gitobj"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/subject"
)

// Against asks how the tests differ between this side and a base commit.
type Against struct {
	// At is this side's revision, or empty for the working tree.
	At    string
	Base  string
	Carry []string
	// WithTests picks the files of this side with which the base is run once more.
	WithTests committree.Globs
	AllowLost []*regexp.Regexp
}

// Probe implements Question.
func (Against) Probe() record.Probe { return record.RerunTest }

// Revisions implements Question.
func (q Against) Revisions() []string {
	if q.At == "" {
		return []string{q.Base}
	}
	return []string{q.At, q.Base}
}

// Check implements Question.
func (q Against) Check(ctx context.Context, terms gate.Terms) error {
	return checkRevisions(ctx, terms, q.Carry, q.Revisions())
}

// A contest is one answer to Against in the making.
type contest struct {
	Against
	session *Session
	history *commits
	// own is nil if this side is the working tree.
	own        *committree.Listing
	baseCommit gitobj.Commit
	// base is nil if it cannot be written out, and unlisted says why.
	base     *committree.Listing
	unlisted error
	graft    committree.Graft
}

// Answer implements Question.
func (q Against) Answer(ctx context.Context, s *Session) Findings {
	history, err := openCommits(s.terms, q.Carry)
	if err != nil {
		return Findings{Result: record.ResultOf(err)}
	}
	defer history.Close()
	c := &contest{Against: q, session: s, history: history}
	if err := c.read(ctx); err != nil {
		return Findings{Result: record.ResultOf(err)}
	}
	code := c.subject(ctx)
	here := c.testHere(ctx)
	findings := here.Findings()
	findings.Subject = code
	if len(here.Runs) == 0 && here.Result.Verdict() == record.NotRun {
		return findings
	}
	all := c.testBase(ctx)
	all.here = summarise(here)
	findings.Comparison = c.describe(all)
	findings.Result = all.verdict(findings.Comparison)
	if ctx.Err() != nil {
		findings.Result = record.ResultOf(context.Cause(ctx))
	}
	return findings
}

// read takes in all that the runs will need, before any of them.
func (c *contest) read(ctx context.Context) (err error) {
	c.session.watcher.Progress("reading the commits")
	if c.At != "" {
		c.own, err = c.history.listRevision(ctx, c.At)
		if err != nil {
			return err
		}
	}
	c.baseCommit, err = c.history.Resolve(c.Base)
	if err != nil {
		return err
	}
	c.base, c.unlisted = c.history.list(ctx, c.baseCommit.Hash)
	if c.base == nil || len(c.WithTests) == 0 {
		return nil
	}
	c.graft, err = c.readGraft(ctx)
	if err == nil && c.graft.Len() == 0 {
		return record.Because(record.BadSelection, "--with-tests matches no file on this side").
			Try("a glob without a slash matches names at any depth; one with a slash starts at the checkout's top")
	}
	return err
}

func (c *contest) readGraft(ctx context.Context) (committree.Graft, error) {
	if c.own != nil {
		return c.own.Graft(c.WithTests), nil
	}
	terms := c.session.terms
	return c.base.GraftWorktree(ctx, c.WithTests, terms.Hidden, c.history.carried)
}

func (c *contest) subject(ctx context.Context) *record.Subject {
	if c.own != nil {
		return c.history.subject(ctx, c.own.Commit())
	}
	return subject.Read(ctx, c.session.terms.Place.Checkout, c.session.terms.Roots.Holds)
}

func (c *contest) testHere(ctx context.Context) Side {
	if c.own == nil {
		site := c.session.NewSite(Tree{})
		defer site.Discard()
		return site.Test(ctx)
	}
	site, err := c.history.site(ctx, c.session, c.own)
	if err != nil {
		return unrun(err)
	}
	return site.Test(ctx)
}

// testBase always runs the base as it was committed. With this side's tests alone, a test that this
// side deleted would be missing there too, and its loss would not show.
func (c *contest) testBase(ctx context.Context) sides {
	if c.base == nil {
		return sides{base: summarise(unrun(c.unlisted))}
	}
	all := sides{base: c.testQuietly(ctx, c.base, "the base")}
	grafted := c.base.With(c.graft)
	if grafted.SameFiles(c.base) {
		return all
	}
	if all.base.result.Reason == record.UsageError { // the command may name a file that only this side has
		all.base = c.testQuietly(ctx, c.base.WithNew(c.graft), "the base with this side's new tests")
	}
	all.grafted = new(c.testQuietly(ctx, grafted, "the base with this side's tests"))
	return all
}

func (c *contest) testQuietly(ctx context.Context, listing *committree.Listing, name string) summary {
	site, err := c.history.site(ctx, c.session, listing)
	if err != nil {
		return summarise(unrun(err))
	}
	site.Silence()
	site.introduce(name)
	return summarise(site.Test(ctx))
}

func (c *contest) describe(all sides) *record.Comparison {
	comparison := all.compare(c.AllowLost)
	comparison.Base = gitobj.Recorded(c.baseCommit.Hash)
	comparison.Carried = c.history.carried
	comparison.AtBase = all.base.recorded()
	for _, pattern := range c.AllowLost {
		comparison.AllowLost = append(comparison.AllowLost, pattern.String())
	}
	if len(c.WithTests) > 0 {
		comparison.WithTests = &record.WithTests{Globs: c.WithTests.Typed(), Files: c.graft.Len()}
	}
	if all.grafted != nil {
		comparison.WithTests.Result = all.grafted.recorded()
	}
	return &comparison
}
