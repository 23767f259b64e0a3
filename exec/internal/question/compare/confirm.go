package compare

import (
	"cmp"
	"context"
	"slices"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

const (
	// agreeingRuns is how often a test must give one result on each of two trees before they are said to differ.
	// A test that fails half the time does that in 2 of 256 comparisons.
	agreeingRuns = 4
	// maxResumes bounds the runs that go on where a run stopped early.
	maxResumes = 3
)

// A Runner runs the command on one prepared tree. A question.Workspace is one.
type Runner interface {
	CanNarrow(only []record.Case) bool
	// Sample runs the command a number of times. With tests, it runs only those.
	Sample(ctx context.Context, times int, only ...record.Case) question.Summary
}

// Selectors is what narrows a command to these tests.
func Selectors(tests []results.Outcome) []record.Case {
	var cases []record.Case
	for _, test := range tests {
		cases = append(cases, test.Selection())
	}
	return cases
}

// MostRunsToConfirm bounds the runs of one call of Contradicted.
func MostRunsToConfirm(times int) int { return 2*times + 1 }

// Contradicted runs tests a number of times more, and returns those that then give another status than they have.
// It runs just those tests if it can. One that is absent then, or always gives the other status, may depend on the
// tests before it, so for that one the whole command decides.
func Contradicted(ctx context.Context, runner Runner, tests []results.Outcome, times int) map[results.Identity]bool {
	contradicted := map[results.Identity]bool{}
	if only := Selectors(tests); runner.CanNarrow(only) {
		alone := runner.Sample(ctx, times, only...).Statuses()
		tests = slices.DeleteFunc(slices.Clone(tests), func(test results.Outcome) bool {
			if alone[test.ID] == record.CaseFlaky {
				contradicted[test.ID] = true
			}
			return contradicted[test.ID] || alone[test.ID] == test.Status
		})
		times++ // a second chance must be a smaller one
	}
	if len(tests) == 0 {
		return contradicted
	}
	together := runner.Sample(ctx, times).Statuses()
	for _, test := range tests {
		if question.HasRun(together[test.ID]) && together[test.ID] != test.Status {
			contradicted[test.ID] = true
		}
	}
	return contradicted
}

// confirm marks as flaky each test whose difference between this side and another tree was chance.
func (s *sides) confirm(ctx context.Context, times int) {
	if times <= 0 {
		return
	}
	timesHere := times
	if s.sideTests.narrowed {
		timesHere-- // showsFix has run them here once more
	}
	// This side comes first: once a test is flaky here, no other tree need run it.
	s.here.confirm(ctx, s.differingHere(), timesHere)
	here := s.here.byID()
	for _, other := range s.others() {
		other.confirm(ctx, differences(here, other.Tests), times)
	}
}

// differingHere returns this side's tests that fared otherwise in another tree. Each has a failure, to select it by.
func (s *sides) differingHere() []results.Outcome {
	here := s.here.byID()
	var own []results.Outcome
	for _, other := range s.others() {
		for _, test := range differences(here, other.Tests) {
			ours := here[test.ID]
			ours.Failure = test.Failure
			own = append(own, ours)
			delete(here, test.ID)
		}
	}
	return own
}

// differences returns those of a tree's tests that passed there and failed here, or the reverse. Each has its failure.
func differences(here map[results.Identity]results.Outcome, tests []results.Outcome) []results.Outcome {
	isClear := func(status record.Status) bool { return status == record.CasePassed || status == record.CaseFailed }
	var differing []results.Outcome
	for _, test := range tests {
		ours := here[test.ID]
		if isClear(test.Status) && isClear(ours.Status) && test.Status != ours.Status {
			test.Failure = cmp.Or(test.Failure, ours.Failure)
			differing = append(differing, test)
		}
	}
	return differing
}

func (t *tree) confirm(ctx context.Context, tests []results.Outcome, times int) {
	if len(tests) == 0 {
		return
	}
	contradicted := Contradicted(ctx, t, tests, times)
	for i, test := range t.Tests {
		if contradicted[test.ID] {
			t.Tests[i].Status = record.CaseFlaky
		}
	}
}

// resume runs the tests that matter and that a mixed tree never reached, as after a panic or with -failfast.
func (s *sides) resume(ctx context.Context) {
	base := s.base.Statuses()
	s.baseTests.resume(ctx, s.here.Tests, func(id results.Identity) bool { return question.HasRun(base[id]) })
	baseTests := s.baseTests.Statuses()
	if s.sideTests != s.base {
		isUnexplained := func(id results.Identity) bool { return baseTests[id] != record.CasePassed }
		s.sideTests.resume(ctx, s.here.Tests, isUnexplained)
	}
}

func (t *tree) resume(ctx context.Context, tests []results.Outcome, matters func(results.Identity) bool) {
	latest := t.Summary
	for range maxResumes {
		known := t.Statuses()
		missing := slices.DeleteFunc(slices.Clone(tests), func(test results.Outcome) bool {
			return test.Status != record.CasePassed || known[test.ID] != "" || !matters(test.ID)
		})
		only := Selectors(missing)
		if latest.Result.Reason != record.TestsFailed || !t.runner.CanNarrow(only) {
			return
		}
		latest = t.runner.Sample(ctx, 1, only...)
		for _, test := range results.Align(missing, latest.Tests) {
			if known[test.ID] == "" && question.HasRun(test.Status) {
				t.Tests = append(t.Tests, test)
			}
		}
	}
}
