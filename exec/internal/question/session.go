package question

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
)

// A Watcher is told of a session's progress.
type Watcher struct {
	Redactor *redact.Redactor
	// Live, if not nil, gets the masked output as it arrives.
	Live io.Writer
	// Verbose asks for all that a runner prints, and not only what it would have printed without us.
	Verbose bool
	// Progress replaces the status line, and Heading adds a line that stays.
	Progress, Heading func(string)
}

// A Session is all the runs of one attempt. They share a Plan, a scratch directory and a tier.
type Session struct {
	plan      gate.Plan
	terms     gate.Terms
	clearance gate.Clearance
	watcher   Watcher
	scratch   *scratch.Space
	sweeping  sync.WaitGroup

	mu sync.Mutex
	// tiers are those still to be tried. The first run settles on one.
	tiers []record.Tier
	// refusals say why the stronger tiers are not used.
	refusals []string
	sites    []*Site
	runs     int
}

// Open makes a session's scratch directory.
func Open(plan gate.Plan, clearance gate.Clearance, watcher Watcher) (*Session, error) {
	terms := plan.Terms()
	space, err := scratch.New(terms.Place, terms.Home.State())
	if err != nil {
		return nil, record.Because(record.SandboxUnavailable, "%v", err).
			Try("set TMPDIR to a writable directory outside the checkout")
	}
	s := &Session{
		plan:      plan,
		terms:     terms,
		clearance: clearance,
		watcher:   watcher,
		scratch:   space,
		tiers:     terms.Tiers,
	}
	s.sweeping.Go(space.Sweep)
	return s, nil
}

// Close removes all that the session's runs wrote.
func (s *Session) Close() {
	s.sweeping.Wait()
	_ = s.scratch.Close() // what stays is swept by a later session
	for _, site := range s.sites {
		site.releaseKept()
	}
}

// Scratch is a directory that is private to the session.
func (s *Session) Scratch() string { return s.scratch.Path }

// launch makes one run in the strongest tier that the host does not refuse.
func (s *Session) launch(ctx context.Context, order rerun.Order, out rerun.Outlets) (rerun.Ending, error) {
	for {
		order.Tier = s.tier()
		ending, err := rerun.Run(ctx, s.plan, s.clearance, order, out)
		refused, isRefusal := errors.AsType[rerun.TierRefused](err)
		if !isRefusal {
			ending.Run.Sandbox.Fallback = s.settle()
			return ending, err
		}
		if err := s.fallBack(refused); err != nil {
			return rerun.Ending{}, err
		}
	}
}

func (s *Session) tier() record.Tier {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tiers[0]
}

// settle keeps the session in its present tier, so that no run can push the next into a weaker one.
// It returns why that is not the strongest.
func (s *Session) settle() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tiers = s.tiers[:1]
	return strings.Join(s.refusals, "; ")
}

// fallBack moves on to the next tier, if there is one.
func (s *Session) fallBack(refused rerun.TierRefused) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals = append(s.refusals, fmt.Sprintf("%s: %s", s.tiers[0], refused))
	if len(s.tiers) > 1 {
		s.tiers = s.tiers[1:]
		return nil
	}
	hint := tiers.FullTierAdvice
	if len(s.terms.Tiers) > 1 && len(s.refusals) == len(s.terms.Tiers) {
		hint = `to run the checkout's code unconfined, set sandbox = "off"; ` + hint
	}
	return record.Because(record.SandboxUnavailable,
		"this host refuses the sandbox (%s)", strings.Join(s.refusals, "; ")).Try("%s", hint)
}
