package results

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
	"fornax-acquire-exec/internal/toolchain"
)

// The limits of what a record keeps. Counts are exact beyond them.
const (
	MaxCases        = 2000   // after these, only failures are kept
	maxFailures     = 20_000 // in all
	maxRunningNames = 100
)

// A Tally gathers the results of every run of one command. Its runs may go on at once.
type Tally struct {
	redactor *redact.Redactor

	mu     sync.Mutex
	runner record.Runner
	tests  testSet
	// unnamed is the most tests of each status that any run gave only as a count.
	unnamed record.Counts
	// unnamedSkips is likewise the most for each reason.
	unnamedSkips map[record.Masked]int
	// largest is the most tests in any run that gave passes only as a count.
	largest int
	// quietRuns named only their failures.
	quietRuns int
	partial   bool
	running   []record.Masked
}

// NewTally returns an empty Tally that masks all text with redactor.
func NewTally(redactor *redact.Redactor) *Tally {
	return &Tally{redactor: redactor, unnamedSkips: map[record.Masked]int{}}
}

func (t *Tally) mask(text string) record.Masked {
	return record.Masked(strings.ToValidUTF8(t.redactor.Head(text, maxName), "\uFFFD"))
}

// maskName keeps apart the names that a checkout's secrets would make alike.
func (t *Tally) maskName(text string) record.Masked {
	return record.Masked(strings.ToValidUTF8(t.redactor.Name(text, maxName), "\uFFFD"))
}

// plainName is a name as no checkout can have masked it. It is for matching, and is never shown.
func (t *Tally) plainName(text string) string {
	return strings.ToValidUTF8(t.redactor.Trusted().Head(text, maxName), "\uFFFD")
}

// addRun adds a finished run, with its paths as the user knows them.
func (t *Tally) addRun(r *Run, end Ending) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.runner = cmp.Or(t.runner, r.runner)
	t.partial = t.partial || end.Stopped || r.buildFailed || r.incomplete != "" || r.whyNotRun != ""
	histories := make([]history, len(r.order))
	for i, h := range r.order {
		histories[i] = withUserPaths(*h, end.Tree)
	}
	t.tests.mergeRepeat(histories)
	t.unnamed.Failed = max(t.unnamed.Failed, r.unnamed.Failed)
	t.unnamed.Skipped = max(t.unnamed.Skipped, r.unnamed.Skipped)
	for reason, n := range r.unnamedSkips {
		known := record.Masked(end.Tree.relative(reason))
		t.unnamedSkips[known] = max(t.unnamedSkips[known], min(n, r.unnamed.Skipped))
	}
	if r.unnamed.Passed > 0 {
		t.largest = max(t.largest, r.counts.Total())
		if r.namesOnlyFailures {
			t.quietRuns++
		}
	}
	if end.Stopped {
		for _, id := range r.running {
			t.running = append(t.running, t.mask(end.Tree.relative(cmp.Or(id.name, id.suite))))
		}
		slices.Sort(t.running)
		t.running = slices.Compact(t.running)
		t.running = t.running[:min(len(t.running), maxRunningNames)]
	}
}

func withUserPaths(h history, tree Checkout) history {
	if h.name == h.suite {
		h.name = tree.relative(h.name)
	}
	h.name = tree.userPaths(h.name)
	h.suite = tree.relative(h.suite)
	h.skipReason = tree.relative(h.skipReason)
	if h.failure != nil {
		f := *h.failure
		f.place = cmp.Or(tree.relative(f.place), placeIn(tree.relative(f.excerpt)))
		f.message = tree.relative(f.message)
		f.excerpt = tree.userPaths(f.excerpt)
		h.failure = &f
	}
	return h
}

// passes counts a test's passes. It passed in each quiet run that did not name it.
func (t *Tally) passes(h *history) int { return max(h.passes, t.quietRuns-h.failures) }

// Tests is the result of all finished runs, with failures first. It is nil if no runner reported.
func (t *Tally) Tests() *record.Tests {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.runner == "" {
		return nil
	}
	tests := &record.Tests{Runner: t.runner, Counts: t.tests.unnamed, Cases: []record.Case{}, Running: t.running}
	tests.Failed += t.unnamed.Failed
	tests.Skipped += t.unnamed.Skipped
	excerpts := 0
	skips := maps.Clone(t.unnamedSkips)
	for _, h := range t.tests.order {
		ended := status(t.passes(h), h.failures)
		count(&tests.Counts, ended, 1)
		if ended == record.CaseSkipped && h.skipReason != "" {
			skips[record.Masked(h.skipReason)]++
		}
		isKept := len(tests.Cases) < MaxCases || h.failures > 0 && len(tests.Cases) < maxFailures
		if !isKept {
			continue
		}
		c := t.describe(h)
		if c.Excerpt != "" {
			excerpts++
		}
		if excerpts > maxExcerpts {
			c.Excerpt = ""
		}
		tests.Cases = append(tests.Cases, c)
	}
	tests.SkipReasons = commonestFirst(skips)
	tests.Passed += max(t.largest-tests.Total(), 0)
	rank := map[record.Status]int{record.CaseFailed: -2, record.CaseFlaky: -1}
	worstFirst := func(a, b record.Case) int { return cmp.Compare(rank[a.Status], rank[b.Status]) }
	slices.SortStableFunc(tests.Cases, worstFirst)
	tests.CasesTruncated = len(tests.Cases) < tests.Total()
	return tests
}

func (t *Tally) describe(h *history) record.Case {
	c := record.Case{Name: t.maskName(h.name), Suite: t.maskName(h.suite), Status: status(t.passes(h), h.failures)}
	if c.Status == record.CaseFlaky || h.passes+h.failures > 1 {
		c.Passes = t.passes(h)
		c.Failures = h.failures
	}
	if h.seconds != nil && *h.seconds >= 0 && *h.seconds < 1e9 {
		c.DurationMS = new(float64(int64(*h.seconds*1e6)) / 1e3)
	}
	if c.Status == record.CaseSkipped {
		c.SkipReason = record.Masked(h.skipReason)
	}
	f := h.failure
	if f == nil {
		return c
	}
	c.Excerpt = record.Masked(f.excerpt)
	c.Place = record.Masked(f.place)
	c.Message = record.Masked(f.message)
	c.Seed = f.seed
	if f.whole {
		return c
	}
	c.Runner = f.runner
	if f.selector != string(c.Name) {
		c.Selector = record.Masked(f.selector)
	}
	c.RerunArgs = toolchain.RerunArgs(c)
	return c
}

// Partial reports whether some run left tests unrun or unknown, even if its result is that tests failed.
func (t *Tally) Partial() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.partial
}
