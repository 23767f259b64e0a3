package question

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

// A summary is what a comparison or a bisection needs to know of a Side.
type summary struct {
	result   record.Result
	cutShort bool
	// counts is nil if no runner was heard.
	counts *record.Counts
	// tests has those with a name. unnamed is true if others ran, of which only the number is known.
	tests   []results.Outcome
	unnamed bool
	// partial is true if a test may be missing only because it was never reached.
	partial bool
	// output is that of the last command or prepare step.
	output record.Masked
}

func summarise(side Side) summary {
	s := summary{result: side.Result, cutShort: side.CutShort, partial: side.CutShort}
	if len(side.Prepared) > 0 {
		s.output = side.Prepared[len(side.Prepared)-1].Output
	}
	if len(side.Runs) > 0 {
		s.output = side.Runs[len(side.Runs)-1].Output
	}
	if side.Tally == nil {
		return s
	}
	outcomes := side.Tally.Outcomes()
	if tests := side.Tally.Tests(); tests != nil {
		s.counts = &tests.Counts
		s.unnamed = countRan(outcomes) < s.ran()
	}
	s.tests = slices.DeleteFunc(outcomes, func(test results.Outcome) bool { return test.Unloaded })
	s.partial = s.partial || side.Tally.Partial() || len(s.tests) < len(outcomes)
	return s
}

// ran counts the tests that were not skipped.
func (s summary) ran() int {
	if s.counts == nil {
		return 0
	}
	return s.counts.Total() - s.counts.Skipped
}

func countRan(tests []results.Outcome) int {
	count := 0
	for _, test := range tests {
		if hasRun(test.Status) {
			count++
		}
	}
	return count
}

// hasRun is false for a test that was skipped, and for the empty status of one that is absent.
func hasRun(status record.Status) bool { return status != "" && status != record.CaseSkipped }

func (s summary) statuses() map[results.Identity]record.Status {
	statuses := make(map[results.Identity]record.Status, len(s.tests))
	for _, test := range s.tests {
		statuses[test.ID] = test.Status
	}
	return statuses
}

// recorded describes a run of the base.
func (s summary) recorded() *record.BaseResult {
	const keptOutput = 16 << 10
	result := &record.BaseResult{Verdict: s.result.Verdict(), Message: s.result.Message, Tests: s.counts}
	if s.result.Reason != record.Passed {
		result.Reason = s.result.Reason
	}
	result.Partial = s.partial && s.ran() > 0
	if s.partial || !s.wasRun() || s.result.Reason == record.CommandFailed {
		end := string(s.output[max(len(s.output)-keptOutput, 0):])
		result.Output = record.Masked(strings.ToValidUTF8(end, ""))
	}
	return result
}

// wasRun reports whether the command got as far as the tests, even if there were none.
func (s summary) wasRun() bool {
	switch s.result.Reason {
	case record.Passed, record.TestsFailed, record.FlakyTests, record.CommandFailed,
		record.NoTests, record.TooFewTests:
		return !s.cutShort
	}
	return false
}
