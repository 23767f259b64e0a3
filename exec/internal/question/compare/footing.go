package compare

import (
	"context"
	"slices"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/results"
)

// mostRunsOfFooting is one of the tests that differ, and one of all.
const mostRunsOfFooting = 2

// checkFooting runs the tests that differ on this side as the other trees were run: written out. The working tree has
// more than its code, such as ignored files and the real .git, and what only that changes is not the change's doing.
func (c *Comparison) checkFooting(ctx context.Context) {
	differing := c.runs.differingHere()
	if len(differing) == 0 {
		return
	}
	workspace := c.commits.Workspace(c.session, c.change.Here, c.needs.writtenOut)
	workspace.Quiet("this side, written out")
	written := &tree{runner: workspace, Summary: c.runs.here.Summary}
	_, err := workspace.Prepare(ctx)
	if only := Selectors(differing, ""); err == nil && written.CanNarrow(only) {
		differing = unlike(differing, written.Sample(ctx, 1, only...))
	}
	if err == nil && len(differing) > 0 {
		differing = unlike(differing, written.Sample(ctx, 1))
	}
	c.runs.onlyInPlace = map[results.Identity]bool{}
	for _, test := range differing {
		c.runs.onlyInPlace[test.ID] = true
	}
}

// unlike returns the tests to which a run did not give the same status.
func unlike(tests []results.Outcome, run question.Summary) []results.Outcome {
	statuses := run.Statuses()
	return slices.DeleteFunc(tests, func(test results.Outcome) bool { return statuses[test.ID] == test.Status })
}
