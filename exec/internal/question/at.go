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
	return At{}.Gather(ctx, checkout)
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
	tree, err := checkout.OneTree(ctx, q.Revision, q.Carry)
	if err != nil {
		return Gathered{}, err
	}
	answer := func(ctx context.Context, s *Session) Findings {
		workspace := tree.Workspace(s)
		workspace.KeepArtifacts(".")
		return workspace.Test(ctx).Findings()
	}
	return Gathered{Subject: tree.Subject, MaxRuns: checkout.Terms.Request.Repeat, Answer: answer}, nil
}

// A Tree is the only one that a question runs.
type Tree struct {
	Subject   *record.Subject
	Workspace func(*Session) *Workspace
}

// OneTree adds a commit to the facts or, with no revision, the working tree.
func (c *Checkout) OneTree(ctx context.Context, revision string, carry []string) (Tree, error) {
	if revision == "" {
		needs := c.ExamineWorktree()
		return Tree{Subject: c.Subject(ctx), Workspace: func(s *Session) *Workspace { return s.Worktree(needs) }}, nil
	}
	commits, err := c.Commits(ctx, revision, carry)
	if err != nil {
		return Tree{}, err
	}
	listing, err := commits.ListRevision(ctx, revision)
	if err != nil {
		return Tree{}, err
	}
	needs := commits.MatchCarried(commits.Examine(listing.Files()), c.worktree(), listing.Files())
	return Tree{
		Subject:   commits.Subject(ctx, listing.Commit()),
		Workspace: func(s *Session) *Workspace { return commits.Workspace(s, listing, needs) },
	}, nil
}
