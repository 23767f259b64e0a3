package results

import (
	"cmp"
	"crypto/sha256"

	"fornax-acquire-exec/internal/record"
)

// An Identity is the same for one test in every run, checkout and commit.
type Identity [16]byte

// An Outcome is what became of one test over all the runs of a Tally.
type Outcome struct {
	ID Identity
	// Name and Suite are those of the test's record.Case.
	Name, Suite record.Masked
	// PlainName and PlainSuite are for matching. They may hold a checkout's secrets, and are never shown.
	PlainName, PlainSuite string
	Status                record.Status
	Passes, Failures      int
	// Unloaded is set if this is no test, but a file whose tests could not be loaded.
	Unloaded bool
	// Failure is nil unless it failed, and its runner said how.
	Failure *record.Case
	// Runner and Selector are as in record.Case, and known for a test that passed too.
	Runner   record.Runner
	Selector record.Masked
}

// Selection is what narrows a command to the test.
func (o Outcome) Selection() record.Case {
	if o.Failure != nil {
		return record.Case{Name: o.Name, Suite: o.Suite, Runner: o.Failure.Runner, Selector: o.Failure.Selector}
	}
	return record.Case{Name: o.Name, Suite: o.Suite, Runner: o.Runner, Selector: o.Selector}
}

// Outcomes lists every test that has a name, in the order of their first results. If it has fewer than
// Tests().Total(), the runner gave the others only as a count.
func (t *Tally) Outcomes() []Outcome {
	t.mu.Lock()
	defer t.mu.Unlock()
	outcomes := make([]Outcome, 0, len(t.tests.order))
	moved := nameCounts{}
	for _, h := range t.tests.order {
		id := h.test
		if name := withoutLine(id); name != id.name {
			id = moved.next(test{suite: id.suite, name: name})
		}
		sum := sha256.Sum256([]byte(id.suite + "\x00" + id.name))
		outcomes = append(outcomes, Outcome{
			ID:         Identity(sum[:]),
			Name:       t.maskName(h.name),
			Suite:      t.maskName(h.suite),
			PlainName:  t.plainName(h.name),
			PlainSuite: t.plainName(h.suite),
			Status:     status(t.passes(h), h.failures),
			Passes:     t.passes(h),
			Failures:   h.failures,
			Unloaded:   h.failure != nil && h.failure.unloaded,
			Runner:     cmp.Or(h.runner, t.runnerOf(h)),
			Selector:   t.mask(h.selector),
		})
		if h.failure != nil {
			outcomes[len(outcomes)-1].Failure = new(t.describe(h))
		}
	}
	return outcomes
}

// runnerOf is for a test that no hook reported.
func (t *Tally) runnerOf(h *history) record.Runner {
	if h.failure != nil && h.failure.runner != "" {
		return h.failure.runner
	}
	return t.runner
}
