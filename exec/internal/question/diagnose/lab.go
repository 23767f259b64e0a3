package diagnose

import (
	"context"
	"iter"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/question/diagnose/cause"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
	"fornax-acquire-exec/internal/toolchain"
)

// A lab is a cause.Lab for one test of a bench.
type lab struct {
	*bench
	ctx  context.Context
	test cause.Test
	// failure is the first that its runner explained.
	failure *record.Case
	// refused is set once a run was wanted and none was left.
	refused bool
}

// Run implements cause.Lab.
func (l *lab) Run(trials ...cause.Trial) iter.Seq2[int, cause.Observation] {
	return func(yield func(int, cause.Observation) bool) {
		done := 0
		for together := range slices.Chunk(trials, l.lanes) {
			for _, seen := range l.runTogether(together) {
				if !yield(done, seen) {
					return
				}
				done++
			}
		}
	}
}

func (l *lab) runTogether(trials []cause.Trial) []cause.Observation {
	seen := make([]cause.Observation, len(trials))
	for i, trial := range trials {
		seen[i].Trial = trial
	}
	if slices.ContainsFunc(trials, func(trial cause.Trial) bool { return !l.canRun(trial, l.test) }) {
		return seen
	}
	if l.stopped != nil || l.runs+len(trials) > l.MaxRuns {
		l.refused = true
		return seen
	}
	for i, made := range l.run(l.ctx, l.test, trials...) {
		seen[i] = l.observe(made)
	}
	return seen
}

// NewSeed implements cause.Lab.
func (l *lab) NewSeed() record.Seed { return l.newSeed(l.runner(l.test)) }

func (l *lab) observe(r *run) cause.Observation {
	seen := cause.Observation{Trial: r.trial, Outcome: r.outcomes[l.test]}
	if failure := r.failures[l.test]; failure != nil {
		seen.OwnSeed = failure.Seed
		if l.failure == nil {
			l.failure = failure
		}
	}
	if !r.trial.Narrowed {
		seen.Others = l.outermost(slices.DeleteFunc(slices.Clone(r.ended), func(other cause.Test) bool {
			return other == l.test || r.outcomes[other] == cause.Silent || !mayAffect(l.tests[other], l.tests[l.test])
		}))
	}
	return seen
}

// mayAffect reports whether one test can be run before another, or left out. Each package of Go's is a process, and a
// subtest runs only with its parents.
func mayAffect(other, test results.Outcome) bool {
	if test.Runner != toolchain.Go {
		return other.Runner == test.Runner
	}
	isKin := slices.Contains(parentsOf(test), other.PlainName) || slices.Contains(parentsOf(other), test.PlainName)
	return !isKin && packageOf(other) == packageOf(test)
}

func packageOf(test results.Outcome) string {
	return strings.TrimSuffix(test.PlainName, toolchain.GoTestOf(test.PlainName))
}

// parentsOf names the tests that a subtest of Go's is a part of.
func parentsOf(test results.Outcome) []string {
	if test.Runner != toolchain.Go {
		return nil
	}
	var parents []string
	for at := len(packageOf(test)); at < len(test.PlainName); at++ {
		if test.PlainName[at] == '/' {
			parents = append(parents, test.PlainName[:at])
		}
	}
	return parents
}

// outermost leaves out each test whose parent is among them.
func (b *bench) outermost(tests []cause.Test) []cause.Test {
	names := map[string]bool{}
	for _, test := range tests {
		names[b.tests[test].PlainName] = true
	}
	return slices.DeleteFunc(tests, func(test cause.Test) bool {
		return slices.ContainsFunc(parentsOf(b.tests[test]), func(parent string) bool { return names[parent] })
	})
}
