// Package question says which runs to make, and what they add up to. A question first gathers facts about
// the checkout, from which the gates make the Plan, and is then answered by runs of that Plan. It starts
// nothing itself, and cannot make a run that the Plan does not allow.
//
// This package has what all questions share, and the plain one: do the tests pass? The subpackages have the others.
package question

import (
	"context"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A Question is something that runs of one command can answer.
type Question interface {
	Probe() record.Probe
	// Revisions are the commits that it asks about, as they were typed. The working tree is none.
	Revisions() []string
	// Gather reads all that the Plan depends on, and refuses what cannot be answered. It follows the gates,
	// in a dry run too, and writes only to the scratch space.
	Gather(context.Context, *Checkout) (Gathered, error)
}

// Gathered is a Question whose revisions are resolved and whose trees have been examined.
type Gathered struct {
	Subject *record.Subject
	// Base is the commit to compare with, or the good one of a bisect.
	Base record.Commit
	// MaxRuns is how often Answer may start the command.
	MaxRuns int
	// Narrows is set if some of those runs may be of a few tests only.
	Narrows bool
	// Varies is set if they may be made under other conditions too.
	Varies bool
	Answer func(context.Context, *Session) Findings
}

// Findings are the answer to a Question.
type Findings struct {
	Result record.Result
	Basis  record.Basis
	// Subject, if not nil, replaces the one that was gathered.
	Subject *record.Subject
	// Started is the zero value if the command never ran.
	Started Started

	Prepared   []document.Prepared
	Services   []document.Service
	Runs       []record.Run
	Tests      *record.Tests
	Comparison *document.Comparison
	Review     *document.ChangeReview
	Bisect     *document.Bisection
	Diagnosis  []document.Diagnosis

	Artifacts     []document.Artifact
	ArtifactsLeft []document.LeftArtifact
}

// Started is the command as it was really started.
type Started struct {
	Argv    []string
	Program record.Program
	// Relocated names the variables that the sandbox pointed at its own directories.
	Relocated []string
}
