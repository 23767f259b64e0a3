// Package question says which runs of a Plan to make, and what they add up to. It starts nothing itself,
// and cannot make a run that the Plan does not allow.
package question

import (
	"context"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/subject"
)

// A Question is something that runs of one command can answer.
type Question interface {
	Probe() record.Probe
	// Revisions are the commits that it asks about, as they were typed. The working tree is none.
	Revisions() []string
	// Check refuses what cannot be answered. It follows the gates, in a dry run too, and writes nothing.
	Check(context.Context, gate.Terms) error
	Answer(context.Context, *Session) Findings
}

// Findings are the answer to a Question.
type Findings struct {
	Result record.Result
	Basis  record.Basis
	// Started is the zero value if the command never ran.
	Started Started

	Subject    *record.Subject
	Prepared   []record.Prepared
	Runs       []record.Run
	Tests      *record.Tests
	Comparison *record.Comparison
	Bisect     *record.Bisection
}

// Started is the command as it was really started.
type Started struct {
	Argv    []string
	Program record.Program
}

// Worktree asks whether the tests pass on the checkout as it stands.
type Worktree struct{}

// Probe implements Question.
func (Worktree) Probe() record.Probe { return record.RerunTest }

// Revisions implements Question.
func (Worktree) Revisions() []string { return nil }

// Check implements Question.
func (Worktree) Check(context.Context, gate.Terms) error { return nil }

// Answer implements Question.
func (Worktree) Answer(ctx context.Context, s *Session) Findings {
	s.watcher.Progress("reading the checkout")
	code := subject.Read(ctx, s.terms.Place.Checkout, s.terms.Roots.Holds)
	code.Source = record.FromWorktree
	findings := s.NewSite(Tree{}).Test(ctx).Findings()
	findings.Subject = code
	return findings
}
