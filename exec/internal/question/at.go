package question

import (
	"context"

	"fornax-acquire-exec/internal/record"
)

// Worktree asks whether the tests pass on the checkout as it stands.
type Worktree struct{}

// Probe implements Question.
func (Worktree) Probe() record.Probe { return record.RerunTest }

// Revisions implements Question.
func (Worktree) Revisions() []string { return nil }

// Gather implements Question.
func (Worktree) Gather(ctx context.Context, checkout *Checkout) (Gathered, error) {
	needs := checkout.ExamineWorktree()
	answer := func(ctx context.Context, s *Session) Findings {
		return s.Worktree(needs).Test(ctx).Findings()
	}
	return Gathered{Subject: checkout.Subject(ctx), MaxRuns: checkout.Terms.Request.Repeat, Answer: answer}, nil
}

// At asks whether the tests pass on exactly one commit's tree.
type At struct {
	Revision string
	// Carry names paths of the working tree that the commit's tree gets too, as they were typed.
	Carry []string
}

// Probe implements Question.
func (At) Probe() record.Probe { return record.RerunTest }

// Revisions implements Question.
func (q At) Revisions() []string { return []string{q.Revision} }

// Gather implements Question.
func (q At) Gather(ctx context.Context, checkout *Checkout) (Gathered, error) {
	commits, err := checkout.Commits(ctx, q.Revision, q.Carry)
	if err != nil {
		return Gathered{}, err
	}
	listing, err := commits.ListRevision(ctx, q.Revision)
	if err != nil {
		return Gathered{}, err
	}
	needs := commits.MatchCarried(commits.Examine(listing.Files()), checkout.worktree(), listing.Files())
	answer := func(ctx context.Context, s *Session) Findings {
		return commits.Workspace(s, listing, needs).Test(ctx).Findings()
	}
	return Gathered{
		Subject: commits.Subject(ctx, listing.Commit()),
		MaxRuns: checkout.Terms.Request.Repeat,
		Answer:  answer,
	}, nil
}
