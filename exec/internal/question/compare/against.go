// Package compare asks how the tests differ between this side and a base commit, and why. A change supplies its own
// tests, so where those changed, each side's test files are run on the other side's code too.
package compare

import (
	"context"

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
	Options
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

// Gather implements question.Question.
func (q Against) Gather(ctx context.Context, checkout *question.Checkout) (question.Gathered, error) {
	commits, err := checkout.Commits(ctx, q.At, q.Carry)
	if err != nil {
		return question.Gathered{}, err
	}
	var change Change
	var subject *record.Subject
	if q.At == "" {
		subject = checkout.Subject(ctx)
		change.InPlace = true
		change.Ignored = subject.Ignored
	} else {
		change.Here, err = commits.ListRevision(ctx, q.At)
		if err != nil {
			return question.Gathered{}, err
		}
		subject = commits.Subject(ctx, change.Here.Commit())
	}
	base, err := commits.Resolve(q.Base)
	if err != nil {
		return question.Gathered{}, err
	}
	change.BaseCommit = base.Hash.Recorded()

	// Without a base, this side can still be run.
	change.Base, change.Err = commits.List(ctx, base.Hash)
	if change.Err == nil && change.InPlace {
		change.Here, change.Err = snapshot(ctx, commits, change.Base)
	}
	if change.Err != nil && checkout.Terms.Request.Preview {
		return question.Gathered{}, change.Err
	}
	comparison, err := New(checkout, commits, change, q.Options)
	if err != nil {
		return question.Gathered{}, err
	}
	return question.Gathered{
		Subject: subject,
		Base:    change.BaseCommit,
		MaxRuns: comparison.MaxRuns(),
		Narrows: true,
		Answer:  comparison.Answer,
	}, nil
}

// snapshot lists the working tree. If HEAD has no commit that can be listed, the base says which files are tracked.
func snapshot(ctx context.Context, commits *question.Commits, base *committree.Listing) (*committree.Listing, error) {
	head, err := commits.ListRevision(ctx, "HEAD")
	if err != nil {
		head = base
	}
	return commits.Snapshot(ctx, head)
}
