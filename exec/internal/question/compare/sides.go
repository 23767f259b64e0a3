package compare

import (
	"context"
	"slices"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/git/committree"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

// A tree is one set of files, with what came of running it.
type tree struct {
	listing *committree.Listing
	runner  Runner
	question.Summary
	// narrowed is set if the Summary is of only the tests that changed.
	narrowed bool
}

func (t *tree) byID() map[results.Identity]results.Outcome {
	tests := make(map[results.Identity]results.Outcome, len(t.Tests))
	for _, test := range t.Tests {
		tests[test.ID] = test
	}
	return tests
}

// CanNarrow implements Runner.
func (t *tree) CanNarrow(only []record.Case) bool { return t.runner.CanNarrow(only) }

// Sample implements Runner. A test whose name has moved keeps the identity that it has in the tree.
func (t *tree) Sample(ctx context.Context, times int, only ...record.Case) question.Summary {
	sample := t.runner.Sample(ctx, times, only...)
	sample.Tests = results.Align(t.Tests, sample.Tests)
	return sample
}

func (t *tree) passed() bool { return t.Result.Reason == record.Passed }

// sides is the runs that a comparison is made from. Trees with the same files are one.
type sides struct {
	here, base *tree
	// baseTests is this side's code with the base's test files, and sideTests the base's code with this side's.
	// Both are nil unless the tests were run on this side and at the base.
	baseTests, sideTests *tree

	// rerunBase is the command line that runs the base by itself.
	rerunBase string

	harnessChanged bool
	// sharedPorts lead to services of the host, in which one side's run can leave what makes the other's fail or pass.
	sharedPorts []uint16
	// ignored are files of the working tree that only here has.
	ignored []string
	// onlyInPlace has the tests that fare otherwise in the working tree than in its files written out.
	onlyInPlace map[results.Identity]bool
	// needsHarness has those that would be fixed, but pass only under this side's harness.
	needsHarness map[results.Identity]bool
	// removed names the tests that seem to be gone from the test files. It is set only if mayHideLoss.
	removed []string
}

// align gives a test whose name has moved one identity in all trees. The base goes by the run of its own test files on
// this side's code, so that a row which fails there is not taken for another.
func (s *sides) align() {
	s.baseTests.Tests = results.Align(s.here.Tests, s.baseTests.Tests)
	s.base.Tests = results.Align(s.baseTests.Tests, s.base.Tests)
	if s.sideTests != s.base {
		s.sideTests.Tests = results.Align(s.here.Tests, s.sideTests.Tests)
	}
}

// others lists each tree but here, once.
func (s *sides) others() []*tree {
	var others []*tree
	for _, t := range []*tree{s.base, s.baseTests, s.sideTests} {
		if t != nil && t != s.here && !slices.Contains(others, t) {
			others = append(others, t)
		}
	}
	return others
}

// baseWasRun is false as well if the base failed before any test, where this side has some.
func (s *sides) baseWasRun() bool {
	failedEarly := s.base.Result.Verdict() == record.Fail && s.base.Ran() == 0
	return s.base.WasRun() && (!failedEarly || s.here.Ran() == 0)
}

// obstacle says why the tests cannot be compared, or is empty.
func (s *sides) obstacle() string {
	switch {
	case !s.baseWasRun():
		return "the base could not be run: " + s.base.Result.Message
	case s.base.Counts == nil:
		return "no tests were counted at the base, where " + s.base.Result.Message
	case s.base.Unnamed || s.here.Unnamed:
		return "the runner did not name every test"
	case question.CountRan(s.here.Tests) == 0 && s.hereEndedEarly():
		return "the tests did not run on this side"
	case s.baseTests != nil && s.baseTests.CutShort:
		return "the base's tests could not be run on this side's code: " + s.baseTests.Result.Message
	}
	return ""
}

// hereEndedEarly reports whether a test that is missing here may just not have been reached.
func (s *sides) hereEndedEarly() bool {
	failedEarly := s.here.Result.Verdict() == record.Fail && s.here.Ran() == 0
	return s.here.Result.Verdict() != record.Pass && (s.here.Partial || failedEarly || !s.here.WasRun())
}

// mayHideLoss reports whether no run can be trusted to have reached all of the base's tests. Any that fails may have
// stopped early, and neither a wrapper nor -failfast tells that it did.
func (s *sides) mayHideLoss() bool {
	return s.here.passed() && !s.base.passed() && s.baseTests != nil && !s.baseTests.passed()
}
