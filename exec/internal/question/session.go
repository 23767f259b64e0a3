package question

import (
	"context"
	"io"
	"path/filepath"
	"sync"

	"fornax-acquire-exec/exec/internal/artifacts"
	"fornax-acquire-exec/exec/internal/clearance"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
)

// A Display shows a session's progress.
type Display struct {
	Redactor *redact.Redactor
	// Live, if not nil, gets the masked output as it arrives.
	Live io.Writer
	// Verbose asks for all that a runner prints, and not only what it would have printed without us.
	Verbose bool
	// Progress replaces the status line, and Heading adds a line that stays.
	Progress, Heading func(string)
}

// A Session is all the runs of one Plan. They share a scratch directory and a tier.
type Session struct {
	Display Display

	checkout  *Checkout
	plan      gate.Plan
	terms     gate.Terms
	runner    *rerun.Runner
	artifacts *artifacts.Collector

	// jobs has an element for each run that is going on.
	jobs        chan struct{}
	askLoopback sync.Once
	ownLoopback bool

	mu   sync.Mutex
	runs int
}

// NewSession is for the Plan that was made from this checkout's facts.
func (c *Checkout) NewSession(plan gate.Plan, pending clearance.Pending, display Display) *Session {
	display.Redactor = display.Redactor.With(c.secrets)
	staging := filepath.Join(c.scratch.Path, "artifacts")
	return &Session{
		Display:   display,
		checkout:  c,
		plan:      plan,
		terms:     plan.Terms(),
		jobs:      make(chan struct{}, plan.Terms().Request.Jobs),
		runner:    rerun.NewRunner(plan, pending),
		artifacts: artifacts.NewCollector(plan.Terms().Artifacts, staging, display.Redactor.String),
	}
}

// Answer answers a question, and hands back its artifacts.
func (s *Session) Answer(ctx context.Context, gathered Gathered) Findings {
	findings := s.heldToSubject(ctx, gathered.Answer(ctx, s), gathered.Subject)
	if s.terms.Request.Probe == record.RerunTest && findings.Result.Reason == record.FlakyTests {
		findings.Result = s.pointToDiagnose(findings, gathered.Subject)
	}
	dir := s.terms.Request.ArtifactDir
	findings.Artifacts, findings.ArtifactsLeft = s.artifacts.Deliver(dir, s.terms.Place.Checkout)
	return findings
}
