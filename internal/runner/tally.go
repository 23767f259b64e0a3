// Package runner turns a runner's output or JUnit files into per-test results and a verdict.
// It reads the whole stream in bounded memory. All of it is the checkout's word about itself.
package runner

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/redact"
)

// The limits of what a record keeps. Counts are exact beyond them.
const (
	MaxCases    = 2000   // after these, only failures are kept
	MaxFailures = 20_000 // in all
	maxExcerpts = 200
	maxTracked  = 1_000_000 // tests that are matched up between runs
	maxName     = 512
	excerptHead = 512
	excerptTail = 1024
)

// A test is one test's identity.
type test struct{ suite, name string }

// A history is what became of one test. It holds no text, so a million fit in memory.
type history struct {
	passes, failures uint32
	run              uint16 // the last in which it appeared
	passed, failed   bool   // in that run
}

func status(passed, failed bool) record.Status {
	switch {
	case passed && failed:
		return record.CaseFlaky
	case failed:
		return record.CaseFailed
	case passed:
		return record.CasePassed
	}
	return record.CaseSkipped
}

func count(c *record.Counts, s record.Status, n int) {
	switch s {
	case record.CasePassed:
		c.Passed += n
	case record.CaseFailed:
		c.Failed += n
	case record.CaseSkipped:
		c.Skipped += n
	case record.CaseFlaky:
		c.Flaky += n
	}
}

// A Tally gathers the results of every run of one command.
type Tally struct {
	redactor  *redact.Redactor
	seed      maphash.Seed
	runner    record.Runner
	runs      []*Run
	histories map[uint64]history
	kept      map[uint64]*record.Case
	order     []uint64
	excerpts  int
	named     []test
}

// NewTally returns an empty Tally that masks all text with redactor.
func NewTally(redactor *redact.Redactor) *Tally {
	return &Tally{redactor: redactor, seed: maphash.MakeSeed(), histories: map[uint64]history{}, kept: map[uint64]*record.Case{}}
}

func (t *Tally) key(id test) uint64 { return maphash.Comparable(t.seed, id) }

func (t *Tally) mask(text string) record.Masked {
	return record.Masked(strings.ToValidUTF8(t.redactor.Head(text, maxName), "\uFFFD"))
}

// seen returns a test's history, and whether it has appeared in this run.
func (r *Run) seen(id test) (history, bool) {
	h := r.tally.histories[r.tally.key(id)]
	return h, h.run == r.number
}

// add notes one result of a test.
func (r *Run) add(id test, s record.Status, seconds *float64) {
	t, key := r.tally, r.tally.key(id)
	h, known := t.histories[key]
	if !known && len(t.histories) >= maxTracked && (s != record.CaseFailed || len(t.order) >= MaxFailures) {
		r.addUnnamed(s, 1)
		return
	}
	if !known {
		t.named = append(t.named, id)
	}
	if h.run == r.number {
		count(&r.counts, status(h.passed, h.failed), -1)
	} else {
		h.run, h.passed, h.failed = r.number, false, false
	}
	if s == record.CasePassed {
		h.passed, h.passes = true, h.passes+1
	}
	if s == record.CaseFailed {
		h.failed, h.failures = true, h.failures+1
	}
	count(&r.counts, status(h.passed, h.failed), 1)
	t.histories[key] = h
	if t.kept[key] == nil && (len(t.order) < MaxCases || h.failed && len(t.order) < MaxFailures) {
		t.kept[key], t.order = &record.Case{Name: t.mask(id.name), Suite: t.mask(id.suite)}, append(t.order, key)
	}
	if c := t.kept[key]; c != nil && seconds != nil && *seconds >= 0 && *seconds < 1e9 {
		c.DurationMS = new(float64(int64(*seconds*1e6)) / 1e3)
	}
}

// addUnnamed counts tests that are known only from a summary.
func (r *Run) addUnnamed(s record.Status, n int) {
	count(&r.counts, s, max(n, 0))
	count(&r.unnamed, s, max(n, 0))
}

// fail marks a test as failed in this run, unless it already is.
func (r *Run) fail(id test) {
	if h, seen := r.seen(id); !seen || !h.failed {
		r.add(id, record.CaseFailed, nil)
	}
}

// retract turns a test's pass in this run into a skip.
func (r *Run) retract(id test) {
	if h, seen := r.seen(id); seen && h.passed && !h.failed {
		h.passed, h.passes = false, 0
		r.counts.Passed, r.counts.Skipped = r.counts.Passed-1, r.counts.Skipped+1
		r.tally.histories[r.tally.key(id)] = h
	}
}

// newExcerpt returns a place for a test's output, which is masked before it is cut.
func (r *Run) newExcerpt() *redact.Clip { return r.tally.redactor.Clip(excerptHead, excerptTail) }

// explain gives a failed test its excerpt. The first one stands.
func (r *Run) explain(id test, excerpt *redact.Clip) {
	t := r.tally
	if c := t.kept[t.key(id)]; c != nil && c.Excerpt == "" && excerpt != nil && t.excerpts < maxExcerpts {
		text, _ := excerpt.Text()
		c.Excerpt = record.Masked(strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD"))
		t.excerpts++
	}
}

// Tests is the result of all runs so far, with failures first. It is nil for an unknown runner.
func (t *Tally) Tests() *record.Tests {
	if t.runner == "" {
		return nil
	}
	tests := &record.Tests{Runner: t.runner, Cases: make([]record.Case, 0, len(t.order))}
	var unnamed record.Counts
	quiet, largest := uint32(0), 0
	for _, run := range t.runs {
		unnamed.Skipped, unnamed.Failed = max(unnamed.Skipped, run.unnamed.Skipped), max(unnamed.Failed, run.unnamed.Failed)
		if run.unnamed.Passed > 0 {
			largest = max(largest, run.counts.Total())
			if run.namesOnlyFailures {
				quiet++
			}
		}
	}
	// A quiet runner names only failures, so a test passed in each quiet run that did not name it.
	passes := func(h history) uint32 { return max(h.passes, quiet-min(h.failures, quiet)) }
	tests.Counts = unnamed
	for _, h := range t.histories {
		count(&tests.Counts, status(passes(h) > 0, h.failures > 0), 1)
	}
	tests.Passed += max(largest-tests.Total(), 0)
	for _, key := range t.order {
		c, h := *t.kept[key], t.histories[key]
		if c.Status = status(passes(h) > 0, h.failures > 0); c.Status == record.CaseFlaky || h.passes+h.failures > 1 {
			c.Passes, c.Failures = int(passes(h)), int(h.failures)
		}
		tests.Cases = append(tests.Cases, c)
	}
	rank := map[record.Status]int{record.CaseFailed: -2, record.CaseFlaky: -1}
	slices.SortStableFunc(tests.Cases, func(a, b record.Case) int { return cmp.Compare(rank[a.Status], rank[b.Status]) })
	tests.CasesTruncated = len(tests.Cases) < tests.Total()
	return tests
}
