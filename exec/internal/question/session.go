package question

import (
	"io"
	"sync"

	"fornax-acquire-exec/exec/internal/clearance"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/rerun"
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

	checkout *Checkout
	plan     gate.Plan
	terms    gate.Terms
	runner   *rerun.Runner

	mu   sync.Mutex
	runs int
}

// NewSession is for the Plan that was made from this checkout's facts.
func (c *Checkout) NewSession(plan gate.Plan, pending clearance.Pending, display Display) *Session {
	display.Redactor = display.Redactor.With(c.secrets)
	return &Session{
		Display:  display,
		checkout: c,
		plan:     plan,
		terms:    plan.Terms(),
		runner:   rerun.NewRunner(plan, pending),
	}
}
