package results

import (
	"cmp"
	"slices"

	"fornax-acquire-exec/internal/record"
)

// The limits of what is kept of why tests were skipped.
const (
	maxSkipReasons     = 1000 // different ones in a run; a test with yet another has none
	maxSkipReasonGroup = 20   // in tests.skip_reasons
)

// expectedFailure is the reason for skipping a test that is marked as failing, in every runner. The hooks spell
// it likewise.
const expectedFailure = "expected failure"

// explainSkip says why a test that has been added was skipped. The first reason stands, and "" is none.
func (r *Run) explainSkip(id test, reason string) {
	h := r.index[id]
	if h == nil || h.skipReason != "" || reason == "" {
		return
	}
	h.skipReason = r.maskSkipReason(reason)
}

// explainUnnamedSkips says why some of the tests that are only counted were skipped.
func (r *Run) explainUnnamedSkips(reason string, n int) {
	if masked := r.maskSkipReason(reason); masked != "" && n > 0 {
		r.unnamedSkips[masked] += n
	}
}

// maskSkipReason is "" once there are too many.
func (r *Run) maskSkipReason(reason string) string {
	key := test{name: reason}.digest()
	masked, isKnown := r.skipReasons[key]
	if !isKnown && len(r.skipReasons) < maxSkipReasons {
		masked = r.maskedLine(reason)
		r.skipReasons[key] = masked
	}
	return masked
}

// commonestFirst lists the reasons that most tests have.
func commonestFirst(counts map[record.Masked]int) []record.SkipReason {
	var reasons []record.SkipReason
	for reason, n := range counts {
		if n > 0 {
			reasons = append(reasons, record.SkipReason{Reason: reason, Count: n})
		}
	}
	slices.SortFunc(reasons, func(a, b record.SkipReason) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason))
	})
	return reasons[:min(len(reasons), maxSkipReasonGroup)]
}
