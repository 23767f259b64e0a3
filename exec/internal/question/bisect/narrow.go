package bisect

import (
	"context"
	"slices"

	"fornax-acquire-exec/exec/internal/question/bisect/culprit"
	"fornax-acquire-exec/exec/internal/question/compare"
	"fornax-acquire-exec/internal/record"
)

const (
	// runsToCheck are of the whole command, at the culprit and before it.
	runsToCheck = 2
	// fewestToNarrow is the fewest commits, and the fewest runs left, for which the check pays.
	fewestToNarrow = 12
)

// A narrowing runs only the followed tests. Those may fare otherwise without the rest, so it is only a short cut:
// what it finds stands if the whole command agrees, and is otherwise forgotten.
type narrowing struct {
	tried bool
	// only is nil unless the search is narrowed now.
	only []record.Case
	// needsWhole has the commits at which a narrowed run was no evidence, as where the tests do not exist yet.
	needsWhole map[int]bool
}

func (n narrowing) pick(at int) pick {
	if n.needsWhole[at] {
		return pick{at: at}
	}
	return pick{at: at, only: n.only}
}

// beginNarrowing does so once, if the tests that have failed at the bad commit fail there alone too, and sooner.
func (b *bisection) beginNarrowing(ctx context.Context) {
	if b.narrowing.tried {
		return
	}
	followed := b.log.followed()
	if len(followed) == 0 {
		return
	}
	b.narrowing.tried = true
	only := compare.Selectors(followed)
	whole := b.atBad.Summary()
	pays := whole.IsSlow() && min(b.log.bad, b.MaxRuns-b.runs) >= fewestToNarrow
	if workspace := b.lanes[0].workspace; !pays || workspace == nil || !workspace.CanNarrow(only) {
		return
	}
	alone := b.tryEach(ctx, pick{at: b.log.bad, only: only})[0].Summary()
	statuses := alone.Statuses()
	for _, test := range followed {
		if statuses[test.ID] != record.CaseFailed {
			return
		}
	}
	if 2*alone.Duration < whole.Duration {
		b.narrowing = narrowing{tried: true, only: only, needsWhole: map[int]bool{}}
	}
}

// mayGoOnNarrowed is false once the failure seems flaky, since two runs could then check nothing.
func (b *bisection) mayGoOnNarrowed(soFar assessment) bool {
	firstFailure := slices.IndexFunc(soFar.commits, func(commit culprit.Commit) bool { return commit.Failures > 0 })
	passes := func(commit culprit.Commit) bool { return commit.Passes > 0 }
	isSteady := !slices.ContainsFunc(soFar.commits[firstFailure:], passes)
	return isSteady && b.runs+runsToCheck < b.MaxRuns
}

// endNarrowing keeps the narrowed runs only if they found a commit at which the whole command begins to fail.
func (b *bisection) endNarrowing(ctx context.Context, soFar assessment, state culprit.State) error {
	b.narrowing.only = nil
	if state != culprit.Found {
		b.log.forgetNarrowed()
		return nil
	}
	at := soFar.belief.Likeliest().First
	for picks := range slices.Chunk([]pick{{at: at}, {at: at - 1}}, len(b.lanes)) {
		if err := b.observe(ctx, picks); err != nil {
			return err
		}
	}
	checks := b.log.runs[len(b.log.runs)-runsToCheck:]
	before := checks[1].judge(soFar.followed)
	if checks[0].judge(soFar.followed) != foundFailure || before != foundPass && before != foundAbsent {
		b.log.forgetNarrowed()
	}
	return nil
}
