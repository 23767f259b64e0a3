package review

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/exec/internal/question/compare"
	"fornax-acquire-exec/internal/change/hunks"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

const (
	// A test that fails half the time fails once and then firstConfirmations times more in under 1% of trials.
	// One that is known to be steady need only fail again.
	firstConfirmations = 6
	laterConfirmations = 1
	maxWitnesses       = 3
	maxLikely          = 50
	// A mutation may loop for ever, so a run gets slowdown times as long as this side's, and leastPatience more.
	slowdown      = 5
	leastPatience = 10 * time.Second
)

// mostRunsOfTrial is a run of the likeliest tests, one of all, and a confirmation after each.
var mostRunsOfTrial = 2 * (1 + compare.MostRunsToConfirm(firstConfirmations))

// trials runs the tests on this side with hunks undone or mutated.
type trials struct {
	comparison *compare.Comparison

	// mu is held at all times but while something runs.
	mu sync.Mutex
	// here has how each test fares on this side as it is. One that turns out to be flaky is marked so.
	here map[results.Identity]record.Status
	// steady has the tests that have failed reliably without some of the change. They are the likeliest to notice more.
	steady []results.Outcome
	count  int
}

func newTrials(comparison *compare.Comparison) *trials {
	return &trials{comparison: comparison, here: comparison.Here().Statuses(), steady: comparison.Proofs()}
}

// inLanes returns a hunks.Try for each lane.
func (t *trials) inLanes(lanes int) []hunks.Try {
	var tries []hunks.Try
	for lane := range lanes {
		tries = append(tries, func(ctx context.Context, edits map[string][]byte) hunks.Trial {
			return t.try(ctx, lane, edits)
		})
	}
	return tries
}

func (t *trials) try(ctx context.Context, lane int, edits map[string][]byte) hunks.Trial {
	if trial, known := t.recall(edits); known {
		return trial
	}
	t.mu.Lock()
	t.count++
	workspace := t.comparison.Variant(lane, edits)
	defer workspace.Discard()
	workspace.Quiet(fmt.Sprintf("trying hunks, trial %d", t.count))
	t.mu.Unlock()
	if prepared, err := workspace.Prepare(ctx); err != nil {
		if len(prepared) == 0 || ctx.Err() != nil {
			return hunks.Trial{Result: hunks.Unknown}
		}
		return hunks.Trial{Result: hunks.DidNotBuild, Output: string(prepared[len(prepared)-1].Output)}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	runner := impatient{
		Runner:   t.comparison.Aligned(workspace),
		patience: leastPatience + slowdown*t.comparison.Here().Duration,
		held:     &t.mu,
	}
	likely := compare.Selectors(t.steady[:min(len(t.steady), maxLikely)])
	if t.comparison.Here().IsSlow() && runner.CanNarrow(likely) {
		trial := t.judge(ctx, runner, runner.Sample(ctx, 1, likely...))
		if trial.Result == hunks.Failed || trial.Result == hunks.DidNotBuild {
			return trial
		}
	}
	return t.judge(ctx, runner, runner.Sample(ctx, 1))
}

// recall answers from the comparison, which has run and confirmed the tree in which all of the code is undone.
func (t *trials) recall(edits map[string][]byte) (hunks.Trial, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	run, known := t.comparison.AlreadyRun(edits)
	if !known {
		return hunks.Trial{}, false
	}
	var by []record.Masked
	for _, test := range t.comparison.Proofs() {
		if t.here[test.ID] == record.CasePassed && len(by) < maxWitnesses {
			by = append(by, test.Name)
		}
	}
	if len(by) > 0 {
		return hunks.Trial{Result: hunks.Failed, By: by, Output: string(run.Output)}, true
	}
	return hunks.Trial{Result: hunks.Passed}, run.Result.Reason == record.Passed
}

func (t *trials) judge(ctx context.Context, runner compare.Runner, run question.Summary) hunks.Trial {
	if by := t.witnesses(ctx, runner, run); len(by) > 0 && ctx.Err() == nil {
		return hunks.Trial{Result: hunks.Failed, By: by, Output: string(run.Output)}
	}
	onlyFlakyFailed := !slices.ContainsFunc(run.Tests, func(test results.Outcome) bool {
		return test.Status == record.CaseFailed && t.here[test.ID] != record.CaseFlaky
	})
	allRan := !run.Partial && !run.Unnamed && run.Ran() >= t.comparison.Here().Ran()
	switch reason := run.Result.Reason; {
	case run.CutShort || ctx.Err() != nil:
		return hunks.Trial{Result: hunks.Unknown}
	case reason == record.Passed:
		return hunks.Trial{Result: hunks.Passed}
	case (reason == record.TestsFailed || reason == record.FlakyTests) && onlyFlakyFailed && allRan:
		return hunks.Trial{Result: hunks.Passed}
	case run.Partial || run.Ran() == 0 || reason == record.DependenciesMissing:
		return hunks.Trial{Result: hunks.DidNotBuild, Output: string(run.Output)}
	}
	return hunks.Trial{Result: hunks.Unknown}
}

// witnesses names a few tests that pass on this side, and that fail in this run and whenever it is repeated.
func (t *trials) witnesses(ctx context.Context, runner compare.Runner, run question.Summary) []record.Masked {
	isNew := func(test results.Outcome) bool {
		return !slices.ContainsFunc(t.steady, func(known results.Outcome) bool { return known.ID == test.ID })
	}
	failed := slices.DeleteFunc(slices.Clone(run.Tests), func(test results.Outcome) bool {
		// A runner that names only its failures has named no test of this side.
		passesHere := t.here[test.ID] == record.CasePassed || t.here[test.ID] == "" && t.comparison.Here().Unnamed
		return test.Status != record.CaseFailed || !passesHere
	})
	if len(failed) == 0 || run.CutShort {
		return nil
	}
	times := firstConfirmations
	if steady := slices.DeleteFunc(slices.Clone(failed), isNew); len(steady) > 0 {
		failed = steady
		times = laterConfirmations
	}
	failed = failed[:min(len(failed), maxWitnesses)]
	contradicted := compare.Contradicted(ctx, runner, failed, times)
	var names []record.Masked
	for _, test := range failed {
		if contradicted[test.ID] {
			t.here[test.ID] = record.CaseFlaky
			continue
		}
		if isNew(test) {
			t.steady = append(t.steady, test)
		}
		names = append(names, test.Name)
	}
	return names
}

// An impatient runner gives up on runs that take too long.
type impatient struct {
	compare.Runner
	patience time.Duration
	// held is let go of meanwhile.
	held *sync.Mutex
}

func (r impatient) Sample(ctx context.Context, times int, only ...record.Case) question.Summary {
	tooSlow := record.Because(record.Timeout, "it took much longer than this side's own run")
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(times)*r.patience, tooSlow)
	defer cancel()
	r.held.Unlock()
	defer r.held.Lock()
	return r.Runner.Sample(ctx, times, only...)
}
