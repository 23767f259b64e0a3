package diagnose

import (
	"context"
	"slices"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/exec/internal/question/diagnose/cause"
	"fornax-acquire-exec/internal/record"
)

// A change is one thing that a hunt does otherwise than the command as it was given.
type change int

const (
	nothing change = iota
	alone
	anotherOrder
	anotherTimeZone
	starvedCPU
)

// round is what a hunt tries, again and again. The order is the commonest cause, and a starved run the slowest.
var round = []change{
	alone, anotherOrder, anotherOrder, anotherTimeZone, anotherOrder, anotherTimeZone, starvedCPU, nothing,
}

// hunt runs the command until a test that counts fails, or a third of the runs are used. It returns its first run and
// its last, with the tests that failed in that.
func (b *bench) hunt(ctx context.Context) (first, last *run, failed []cause.Test) {
	b.workspace.KeepArtifacts(".")
	first = b.run(ctx, wholeCommand, cause.Trial{})[0]
	b.names = question.NamesOf(b.tests)
	last = first
	if first.result.Verdict() != record.Inconclusive { // or else its failures may be the host's
		failed = b.failedIn(first)
	}
	if len(failed) == 0 && b.stopped == nil {
		b.stopped = b.whyNotWorthHunting(first)
	}

	plan := huntPlan{bench: b, followed: b.soleMatch(first)}
	for len(failed) == 0 && b.stopped == nil && 3*b.runs < b.MaxRuns {
		b.workspace.ForgetArtifacts()
		b.workspace.KeepArtifacts(".")
		together := min(b.lanes, b.MaxRuns-b.runs)
		if b.workspace.WantsArtifacts() { // they must be those of one run
			together = 1
		}
		last, failed = b.firstToFail(b.run(ctx, plan.followed, plan.next(together)...))
	}
	return first, last, failed
}

// firstToFail returns the last run if none did. One that hangs ends the hunt, unless it was starved.
func (b *bench) firstToFail(runs []*run) (*run, []cause.Test) {
	for _, r := range runs {
		if failed := b.failedIn(r); len(failed) > 0 {
			return r, failed
		}
		if r.result.Reason == record.Timeout && !r.trial.Starved {
			hang := r.result
			hang.Message = "in " + describeRun(r.number, r.trial) + ", " + hang.Message
			b.stopped = &hang
			return r, nil
		}
	}
	return runs[len(runs)-1], nil
}

// whyNotWorthHunting is nil if the first run shows that a failure could be seen.
func (b *bench) whyNotWorthHunting(first *run) *record.Result {
	switch verdict := first.result.Verdict(); {
	case verdict == record.Inconclusive || first.result.Reason == record.BuildFailed:
		return &first.result
	case b.Test != nil && len(b.matching(first, cause.Passed)) == 0:
		return new(record.Because(record.NoTests, "no test that ran matches --test").
			Try("it is an RE2 pattern, for a part of a name as `rerun` shows it"))
	}
	return nil
}

// matching lists a run's tests with that outcome that --test matches, or all of them if it was not given.
func (b *bench) matching(r *run, outcome cause.Outcome) []cause.Test {
	return slices.DeleteFunc(slices.Clone(r.ended), func(test cause.Test) bool {
		known := b.tests[test]
		matches := b.Test == nil || b.Test.MatchString(known.PlainName) || b.Test.MatchString(b.names.PlainOf(known))
		return r.outcomes[test] != outcome || !matches
	})
}

// failedIn leaves out a test that failed through a subtest.
func (b *bench) failedIn(r *run) []cause.Test {
	failed := b.matching(r, cause.Failed)
	isUnnamed := r.result.Reason != record.BuildFailed && r.outcomes[wholeCommand] == cause.Failed
	if len(failed) == 0 && b.Test == nil && isUnnamed {
		return []cause.Test{wholeCommand}
	}
	hasFailedSubtest := map[string]bool{}
	for _, test := range failed {
		for _, parent := range parentsOf(b.tests[test]) {
			hasFailedSubtest[parent] = true
		}
	}
	return slices.DeleteFunc(failed, func(test cause.Test) bool { return hasFailedSubtest[b.tests[test].PlainName] })
}

// soleMatch is the one test that --test matches, with its subtests. Without one it is the whole command.
func (b *bench) soleMatch(first *run) cause.Test {
	matches := b.outermost(b.matching(first, cause.Passed))
	if b.Test == nil || len(matches) != 1 || !b.canRun(cause.Trial{Narrowed: true}, matches[0]) {
		return wholeCommand
	}
	return matches[0]
}

// A huntPlan makes the trials of a hunt.
type huntPlan struct {
	bench       *bench
	followed    cause.Test
	turn, zones int
}

func (p *huntPlan) next(count int) []cause.Trial {
	var trials []cause.Trial
	for ; len(trials) < count; p.turn++ {
		if trial, possible := p.trial(round[p.turn%len(round)]); possible {
			trials = append(trials, trial)
		}
	}
	return trials
}

func (p *huntPlan) trial(what change) (trial cause.Trial, possible bool) {
	// Only the order needs the other tests.
	narrowed := cause.Trial{Narrowed: p.followed != wholeCommand}
	switch what {
	case alone:
		return narrowed, narrowed.Narrowed
	case anotherOrder:
		trial.Seed = p.bench.newSeed(p.bench.runner(p.followed))
		return trial, trial.Seed != ""
	case anotherTimeZone:
		narrowed.TimeZone = gate.TimeZones[p.zones%len(gate.TimeZones)]
		p.zones++
		return narrowed, true
	case starvedCPU:
		narrowed.Starved = true
		return narrowed, true
	}
	return cause.Trial{}, true
}

// runner is a test's own. That of the whole command is the first that was heard, if any was.
func (b *bench) runner(test cause.Test) record.Runner {
	if test == wholeCommand && len(b.tests) > 1 {
		return b.tests[1].Runner
	}
	return b.tests[test].Runner
}
