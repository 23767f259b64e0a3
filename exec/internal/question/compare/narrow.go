package compare

import (
	"context"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/git/committree"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

const (
	// A narrowed run pays only if it has at most one test in narrowShare, since this side makes it too.
	narrowShare = 4
	// maxDeclared bounds the names that are looked for in each test's.
	maxDeclared = 200
	// mostNarrowedRuns is one on the base's code, and one on this side's.
	mostNarrowedRuns = 2
)

// runSideTests runs this side's test files on the base's code. If the other three trees pass, all that is left to learn
// there is which tests the code fixed. So the tests that changed go first, and the rest are spared if those show a fix.
func (c *Comparison) runSideTests(ctx context.Context, listing *committree.Listing) *tree {
	only := Selectors(c.worthTryingFirst())
	if c.isBegun(listing) || !c.runs.here.CanNarrow(only) {
		return c.run(ctx, listing, c.needs.sideTests, sideTestsName)
	}
	t, workspace := c.newTree(ownLane, listing, c.needs.sideTests, sideTestsName)
	c.trees = append(c.trees, t)
	if prepared, err := workspace.Prepare(ctx); err != nil {
		t.Summary = question.NotPrepared(prepared, err).Summary()
		return t
	}
	if workspace.CanNarrow(only) {
		t.Summary = workspace.Sample(ctx, 1, only...)
		t.narrowed = c.showsFix(ctx, t, only)
	}
	if !t.narrowed {
		t.Summary = workspace.Sample(ctx, 1)
	}
	return t
}

// showsFix reports whether tests fail in a narrowed run because of the base's code, and not for want of other tests.
func (c *Comparison) showsFix(ctx context.Context, narrowed *tree, only []record.Case) bool {
	if narrowed.Result.Reason != record.TestsFailed || narrowed.Partial || narrowed.Ran() < len(only) {
		return false
	}
	here := c.runs.here.Sample(ctx, 1, only...)
	return here.Result.Reason == record.Passed && here.Ran() == narrowed.Ran()
}

// worthTryingFirst returns the tests that are new, or that a changed file declares. It returns none unless those are a
// small part of a slow suite, which passes in the other trees.
func (c *Comparison) worthTryingFirst() []results.Outcome {
	runs := &c.runs
	allPass := runs.here.passed() && runs.base.passed() && runs.baseTests.passed()
	if !allPass || !runs.here.IsSlow() || c.terms.Request.Repeat > 1 {
		return nil
	}
	declared := c.change.declaredHere()
	if len(declared) == 0 || len(declared) > maxDeclared {
		return nil
	}
	atBase := runs.base.Statuses()
	found := map[string]bool{}
	var changed []results.Outcome
	for _, test := range runs.here.Tests {
		isChanged := !question.HasRun(atBase[test.ID])
		for _, name := range declared {
			if strings.Contains(test.PlainName, name) {
				found[name] = true
				isChanged = true
			}
		}
		if isChanged && question.HasRun(test.Status) {
			changed = append(changed, test)
		}
	}
	if len(found) < len(declared) || narrowShare*len(changed) > runs.here.Ran() {
		return nil
	}
	return changed
}

// declaredHere names the tests in this side's changed test files. It names none if a change could be to any test, as
// one to the harness, a helper or a fixture could.
func (s sorted) declaredHere() []string {
	if len(s.Harness) > 0 {
		return nil
	}
	var all []string
	for _, path := range s.Tests {
		declared := declaredIn(s.Here.Files(), path)
		if len(declared) == 0 {
			return nil
		}
		all = append(all, declared...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
