package question

import (
	"slices"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

// A Summary is what a comparison or a bisection needs to know of a Side.
type Summary struct {
	Result   record.Result
	CutShort bool
	// Counts is nil if no runner was heard. Runner is the first that was.
	Counts *record.Counts
	Runner record.Runner
	// Tests has those with a name. Unnamed is true if others ran, of which only the number is known.
	Tests   []results.Outcome
	Unnamed bool
	// Partial is true if a test may be missing only because it was never reached.
	Partial bool
	// Output is that of the last command or prepare step.
	Output record.Masked
	// Duration is that of the longest run.
	Duration time.Duration
}

// Summary leaves out what only a record needs.
func (side Side) Summary() Summary {
	s := Summary{Result: side.Result, CutShort: side.CutShort, Partial: side.CutShort}
	if len(side.Prepared) > 0 {
		s.Output = side.Prepared[len(side.Prepared)-1].Output
	}
	for _, run := range side.Runs {
		s.Output = run.Output
		s.Duration = max(s.Duration, time.Duration(run.DurationMS)*time.Millisecond)
	}
	if side.Tally == nil {
		return s
	}
	outcomes := side.Tally.Outcomes()
	if tests := side.Tally.Tests(); tests != nil {
		s.Counts = &tests.Counts
		s.Runner = tests.Runner
		s.Unnamed = CountRan(outcomes) < s.Ran()
	}
	s.Tests = slices.DeleteFunc(outcomes, func(test results.Outcome) bool { return test.Unloaded })
	s.Partial = s.Partial || side.Tally.Partial() || len(s.Tests) < len(outcomes)
	return s
}

// IsSlow reports whether the suite takes long enough that it can pay to run only a part of it.
func (s Summary) IsSlow() bool { return s.Duration > 2*time.Second }

// Ran counts the tests that were not skipped.
func (s Summary) Ran() int {
	if s.Counts == nil {
		return 0
	}
	return s.Counts.Total() - s.Counts.Skipped
}

// CountRan counts the tests that were not skipped.
func CountRan(tests []results.Outcome) int {
	count := 0
	for _, test := range tests {
		if HasRun(test.Status) {
			count++
		}
	}
	return count
}

// HasRun is false for a test that was skipped, and for the empty status of one that is absent.
func HasRun(status record.Status) bool { return status != "" && status != record.CaseSkipped }

// Statuses has each named test.
func (s Summary) Statuses() map[results.Identity]record.Status {
	statuses := make(map[results.Identity]record.Status, len(s.Tests))
	for _, test := range s.Tests {
		statuses[test.ID] = test.Status
	}
	return statuses
}

// WasRun reports whether the command got as far as the tests, even if there were none.
func (s Summary) WasRun() bool {
	switch s.Result.Reason {
	case record.Passed, record.TestsFailed, record.FlakyTests, record.CommandFailed,
		record.NoTests, record.TooFewTests:
		return !s.CutShort
	}
	return false
}
