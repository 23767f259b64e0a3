// Package review asks whether a change should be believed. It compares what would land with the base, and then
// tries whether the tests hold each hunk of the change's code.
package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/exec/internal/question/compare"
	"fornax-acquire-exec/internal/change/hunks"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// DefaultBudget is the time for trying hunks.
const DefaultBudget = 2 * time.Minute

// Review is the question of `review`.
type Review struct {
	// Base is empty for the clone's default branch.
	Base string
	// This side is the revision At, or Patch on the base, or with neither the working tree.
	At      string
	Patch   []byte
	NoMerge bool

	Carry  []string
	Expect []document.Expectation
	Budget time.Duration
	compare.Options
}

// Probe implements question.Question.
func (Review) Probe() record.Probe { return record.Review }

// Revisions implements question.Question. Even the working tree is run as a snapshot, on top of HEAD.
func (q Review) Revisions() []string {
	return []string{cmp.Or(q.At, "HEAD"), cmp.Or(q.Base, "origin/HEAD")}
}

// Gather implements question.Question.
func (q Review) Gather(ctx context.Context, checkout *question.Checkout) (question.Gathered, error) {
	commits, err := checkout.Commits(ctx, q.At, q.Carry)
	if err != nil {
		return question.Gathered{}, err
	}
	landing, err := q.whatWouldLand(ctx, commits)
	if err != nil {
		return question.Gathered{}, err
	}
	gathered := question.Gathered{Subject: landing.subject, Base: landing.base.Commit().Hash.Recorded()}
	if len(landing.Conflicts) > 0 {
		gathered.Answer = func(context.Context, *question.Session) question.Findings { return q.conflict(landing) }
		return gathered, nil
	}

	q.RedefinedNeedsPerson = true
	change := compare.Change{Base: landing.base, Here: landing.Listing, BaseCommit: gathered.Base}
	comparison, err := compare.New(checkout, commits, change, q.Options)
	if err != nil {
		return question.Gathered{}, err
	}
	code, err := readCode(change, comparison.Sorting())
	if err != nil {
		return question.Gathered{}, err
	}
	gathered.MaxRuns = comparison.MaxRuns()
	if q.Budget > 0 {
		gathered.MaxRuns += hunks.Of(code).MostTrials() * mostRunsOfTrial
	}
	gathered.Narrows = true
	gathered.Answer = func(ctx context.Context, s *question.Session) question.Findings {
		return q.answer(ctx, s, comparison, code)
	}
	return gathered, nil
}

func (q Review) conflict(l landing) question.Findings {
	where := termtext.Word(l.Conflicts[0])
	if others := len(l.Conflicts) - 1; others > 0 {
		where += " and " + record.Plural(others, "other file")
	}
	base := l.base.Commit().Hash.Short()
	result := record.Because(record.MergeConflict, "the change does not merge into %s: conflicts in %s", base, where).
		Try("merge or rebase the branch, or judge it as it is with --no-merge")
	if q.Patch != nil {
		result = record.Because(record.MergeConflict, "the patch does not apply to %s, in %s", base, where).
			Try("give the commit that it was made for as --base")
	}
	conflicts := l.Conflicts[:min(len(l.Conflicts), document.MaxChangedFiles)]
	return question.Findings{Result: result, Review: &document.ChangeReview{Expect: q.Expect, Conflicts: conflicts}}
}

func (q Review) answer(
	ctx context.Context, s *question.Session, comparison *compare.Comparison, code []hunks.File,
) question.Findings {
	findings := comparison.Answer(ctx, s)
	findings.Review = &document.ChangeReview{Expect: q.Expect}
	// Hunks matter only to a change that may yet be accepted.
	if reason := findings.Result.Reason; reason != record.Passed && reason != record.TestsRedefined {
		return findings
	}
	// The runs may have shown that a file holds tests.
	code = slices.DeleteFunc(code, func(file hunks.File) bool {
		_, isCode := slices.BinarySearch(comparison.Sorting().Code, file.Path)
		return !isCode
	})
	budget := q.Budget
	if comparison.Here().Ran() == 0 {
		budget = 0 // an exit code cannot tell a test's notice from a build failure
	}
	inBudget, cancel := context.WithTimeoutCause(ctx, budget, record.Because(record.Timeout, "the budget is spent"))
	defer cancel()
	judged := hunks.Of(code).Judge(inBudget, newTrials(comparison).inLanes(s.Lanes(ctx))...)
	recordHunks(findings.Review, judged)
	findings.Result = q.conclude(findings)
	if ctx.Err() != nil {
		findings.Result = record.ResultOf(context.Cause(ctx))
	}
	return findings
}

// conclude adds the hunks to the comparison's result, and holds a pass to the expectations.
func (q Review) conclude(findings question.Findings) record.Result {
	result := findings.Result
	counts := findings.Review.Counts
	if judged := counts.Noticed + counts.Unnoticed; judged > 0 {
		result.Message += fmt.Sprintf("; the tests noticed %d of %s", counts.Noticed, record.Plural(judged, "hunk"))
	}
	if counts.Unjudged > 0 {
		result.Message += fmt.Sprintf("; %s unjudged", record.Plural(counts.Unjudged, "hunk"))
	}
	if files := findings.Comparison.Files; len(files.Code)+len(files.Tests)+len(files.Harness) == 0 {
		result.Message += "; there is nothing to review, since the base has all of this side already"
	}
	if result.Reason != record.Passed {
		return result
	}
	for _, expected := range q.Expect {
		unmet := expected.Unmet(findings.Comparison, findings.Review)
		if unmet == nil {
			continue
		}
		unmet.Message += ": " + result.Message
		switch {
		case expected == document.ExpectFix:
			return unmet.Try("a fix needs a test that builds and fails on the base's code")
		case counts.Unnoticed > 0:
			return unmet.Try("add a test that fails without each of those hunks")
		}
		return unmet.Try("if the time ran out, raise --budget; review.hunks in the record says what was tried")
	}
	return result
}

// recordHunks cuts the noticed hunks first, and then the unjudged.
func recordHunks(review *document.ChangeReview, judged []document.Hunk) {
	counts := map[document.HunkResult]int{}
	for _, hunk := range judged {
		counts[hunk.Result]++
	}
	review.Counts = &document.HunkCounts{
		Noticed:   counts[document.Noticed],
		Unnoticed: counts[document.Unnoticed],
		Unjudged:  counts[document.Unjudged],
	}
	room := map[document.HunkResult]int{
		document.Unnoticed: document.MaxHunks,
		document.Unjudged:  document.MaxHunks - counts[document.Unnoticed],
		document.Noticed:   document.MaxHunks - counts[document.Unnoticed] - counts[document.Unjudged],
	}
	review.Hunks = []document.Hunk{}
	for _, hunk := range judged {
		if room[hunk.Result] > 0 {
			room[hunk.Result]--
			review.Hunks = append(review.Hunks, hunk)
		}
	}
	review.Truncated = len(review.Hunks) < len(judged)
}
