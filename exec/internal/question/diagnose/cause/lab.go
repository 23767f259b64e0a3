// Package cause finds out when one test fails, by changing one thing at a time. Any run's result may be a fluke, so
// a search only names suspects. A suspect is blamed once fresh runs, with it and without, differ by more than chance.
//
// It starts nothing: a Lab makes the runs.
package cause

import (
	"iter"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A Test is the Lab's number for one of the other tests.
type Test int

// A Trial is one way to run the command.
type Trial struct {
	// Narrowed leaves out every test but the followed one and those of With.
	Narrowed bool
	With     []Test
	gate.Conditions
}

// An Outcome is what one run says of the followed test.
type Outcome int

// The outcomes.
const (
	// Silent is that of a run which never came to the test, or was not made.
	Silent Outcome = iota
	Passed
	Failed
)

// AddTo counts the outcome.
func (o Outcome) AddTo(rate document.Rate) document.Rate {
	if o != Silent {
		rate.Runs++
	}
	if o == Failed {
		rate.Failures++
	}
	return rate
}

// An Observation is what came of a Trial.
type Observation struct {
	Trial
	Outcome Outcome
	// Others are the tests that could have affected the followed one, in the order in which they ended.
	Others []Test
	// OwnSeed is set if the runner said that it shuffled the tests. Only a failure tells.
	OwnSeed record.Seed
}

// A Lab follows one test.
type Lab interface {
	// Run yields what came of each trial, in their order. It may make them side by side, or each as it is asked for.
	// One that cannot be made is Silent, as are all once the runs are used up.
	Run(...Trial) iter.Seq2[int, Observation]
	// NewSeed returns one that has not been used. It is empty if the tests cannot be shuffled.
	NewSeed() record.Seed
}

// A Finding says when the test fails.
type Finding struct {
	Cause document.Cause
	// Failing is the smallest trial that is known to fail.
	Failing Trial
	// Polluters and PassesAfter are as in document.Diagnosis.
	Polluters   []Test
	PassesAfter bool
	// With and Without are of the runs that proved the cause. Both are zero for Always and ByChance.
	With, Without document.Rate
}
