package compare

import (
	"context"
	"slices"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/git/committree"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

// mostRunsOfFooting is, for each of the two checks, a run of the tests that differ and one of all.
const mostRunsOfFooting = 4

// checkFooting finds the differences that something other than this side's code may have made.
func (c *Comparison) checkFooting(ctx context.Context) {
	runs := &c.runs
	// The working tree has more than its code, such as ignored files and the real .git. No other tree has.
	if c.change.InPlace {
		const name = "this side, written out"
		runs.onlyInPlace = c.unlikeIn(ctx, c.change.Here, c.needs.writtenOut, name, runs.differingHere())
	}
	// A test that fails only as this side wrote it has not yet passed under the base's harness.
	if runs.harnessChanged && len(c.change.Tests) > 0 {
		atBase := runs.base.Statuses()
		unproven := slices.DeleteFunc(runs.differingHere(), func(test results.Outcome) bool {
			return test.Status != record.CasePassed || atBase[test.ID] == record.CaseFailed
		})
		const name = "this side, with the base's harness"
		runs.needsHarness = c.unlikeIn(ctx, c.change.sideWithBaseHarness(), c.needs.baseTests, name, unproven)
	}
}

// unlikeIn returns those of this side's tests to which another tree does not give the same status.
func (c *Comparison) unlikeIn(
	ctx context.Context, listing *committree.Listing, needs question.Needs, name string, tests []results.Outcome,
) map[results.Identity]bool {
	if len(tests) == 0 {
		return nil
	}
	workspace := c.commits.Workspace(c.session, listing, needs)
	defer workspace.Discard()
	workspace.Quiet(name)
	runner := c.Aligned(workspace)
	_, err := workspace.Prepare(ctx)
	if only := Selectors(tests); err == nil && runner.CanNarrow(only) {
		tests = unlike(tests, runner.Sample(ctx, 1, only...))
	}
	if err == nil && len(tests) > 0 {
		tests = unlike(tests, runner.Sample(ctx, 1))
	}
	ids := map[results.Identity]bool{}
	for _, test := range tests {
		ids[test.ID] = true
	}
	return ids
}

func unlike(tests []results.Outcome, run question.Summary) []results.Outcome {
	statuses := run.Statuses()
	return slices.DeleteFunc(tests, func(test results.Outcome) bool { return statuses[test.ID] == test.Status })
}
