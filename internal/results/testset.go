package results

import (
	"cmp"
	"hash/maphash"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// The limits of the tests that are known by name, in one run or over all. Counts are exact beyond them.
const (
	maxNamed     = 1_000_000
	maxNameBytes = 128 << 20
	// longName is the length from which a name is no longer worth keeping at any cost.
	longName = 4 * maxName
)

// A test is one test's identity.
type test struct{ suite, name string }

// A digest stands for a test in a table that never has to name it.
type digest uint64

var digestSeed = maphash.MakeSeed()

func (id test) digest() digest { return digest(maphash.Comparable(digestSeed, id)) }

// clone keeps a name from holding on to the whole line that it was cut from.
func (id test) clone() test {
	return test{suite: strings.Clone(id.suite), name: strings.Clone(id.name)}
}

// A history is what became of one test.
type history struct {
	test
	passes, failures int
	seconds          *float64
	failure          *failure
	// skipReason is masked.
	skipReason string
	// runner and selector are set only by a hook. The selector is not masked.
	runner   record.Runner
	selector string
}

func status(passes, failures int) record.Status {
	switch {
	case passes > 0 && failures > 0:
		return record.CaseFlaky
	case failures > 0:
		return record.CaseFailed
	case passes > 0:
		return record.CasePassed
	}
	return record.CaseSkipped
}

func (h *history) status() record.Status { return status(h.passes, h.failures) }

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

// A testSet has the histories of tests, in the order in which they first appeared.
type testSet struct {
	index     map[test]*history
	order     []*history
	nameBytes int
	// counts has every test once. unnamed has those of them that have no history.
	counts, unnamed record.Counts
}

// merge adds a history to the one that its test already has.
func (ts *testSet) merge(more history) {
	h := ts.index[more.test]
	if h != nil {
		count(&ts.counts, h.status(), -1)
	} else {
		isShort := len(more.name)+len(more.suite) < longName
		hasRoomForFailure := more.failures > 0 && ts.counts.Failed < maxFailures && isShort
		if ts.isFull() && !hasRoomForFailure {
			ts.addUnnamed(more.status(), 1)
			return
		}
		h = ts.enter(more.clone())
	}
	h.passes += more.passes
	h.failures += more.failures
	if more.seconds != nil {
		h.seconds = more.seconds
	}
	if h.failure == nil {
		h.failure = more.failure
	}
	h.skipReason = cmp.Or(h.skipReason, more.skipReason)
	h.runner = cmp.Or(h.runner, more.runner)
	h.selector = cmp.Or(h.selector, more.selector)
	count(&ts.counts, h.status(), 1)
}

// isFull reports whether further tests are only counted.
func (ts *testSet) isFull() bool { return len(ts.order) >= maxNamed || ts.nameBytes >= maxNameBytes }

func (ts *testSet) enter(id test) *history {
	if ts.index == nil {
		ts.index = map[test]*history{}
	}
	h := &history{test: id}
	ts.index[id] = h
	ts.order = append(ts.order, h)
	ts.nameBytes += len(id.suite) + len(id.name)
	return h
}

// add notes one result of a test. Another result of the same test is another try.
func (ts *testSet) add(id test, s record.Status, seconds *float64) {
	h := history{test: id, seconds: seconds}
	switch s {
	case record.CasePassed:
		h.passes = 1
	case record.CaseFailed:
		h.failures = 1
	}
	ts.merge(h)
}

// addUnnamed counts tests that are known only from a summary.
func (ts *testSet) addUnnamed(s record.Status, n int) {
	count(&ts.counts, s, max(n, 0))
	count(&ts.unnamed, s, max(n, 0))
}

// fail marks a test as failed, unless it already is.
func (ts *testSet) fail(id test) {
	if h := ts.index[id]; h == nil || h.failures == 0 {
		ts.add(id, record.CaseFailed, nil)
	}
}

// retractPass takes back a test's only pass, for a runner that tells of its failure later.
func (ts *testSet) retractPass(id test) {
	if h := ts.index[id]; h != nil && h.passes == 1 && h.failures == 0 {
		h.passes = 0
		ts.counts.Passed--
		ts.counts.Skipped++
	}
}

// retractPasses takes back all the passes of a test that never failed, which then counts as skipped.
func (ts *testSet) retractPasses(id test) {
	if h := ts.index[id]; h != nil && h.status() == record.CasePassed {
		h.passes = 1
		ts.retractPass(id)
	}
}

// ran counts the tests that were not skipped.
func (ts *testSet) ran() int { return ts.counts.Total() - ts.counts.Skipped }

// nameCounts tells apart the tests of one name, by counting how often each has appeared.
type nameCounts map[digest]int

// next is the identity of a new test of this name.
func (n nameCounts) next(id test) test {
	if len(n) < maxNamed {
		n[id.digest()]++
	}
	return n.last(id)
}

// last is the identity of the latest test of this name.
func (n nameCounts) last(id test) test {
	if seen := n[id.digest()]; seen > 1 {
		id.suite += " #" + strconv.Itoa(seen)
	}
	return id
}
