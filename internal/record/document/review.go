package document

import "fornax-acquire-exec/internal/record"

// MaxHunks is the number of hunks that a review lists.
const MaxHunks = 2000

// An Expectation is a demand that `review` and `verify` can make of a change.
type Expectation string

// The expectations.
const (
	// ExpectFix wants a test that the change's code made pass.
	ExpectFix Expectation = "fix"
	// ExpectTested wants every hunk of code to be noticed by a test.
	ExpectTested Expectation = "tested"
)

// Expectations lists every Expectation.
var Expectations = []Expectation{ExpectFix, ExpectTested}

// A ChangeReview is what `review` finds beyond its Comparison.
type ChangeReview struct {
	Expect []Expectation `json:"expect,omitempty"`
	// Conflicts are the paths that kept the change from merging, or the patch from applying.
	Conflicts []string `json:"conflicts,omitempty"`
	// Hunks are those of code, without comments and formatting. If they are Truncated, the noticed are cut first.
	Hunks []Hunk `json:"hunks,omitzero"`
	// Counts is exact even when Hunks is Truncated. It is absent if the review ended before it came to the hunks.
	Counts    *HunkCounts `json:"counts,omitempty"`
	Truncated bool        `json:"truncated,omitempty"`
}

// A HunkResult says whether the tests hold a hunk.
type HunkResult string

// The results of a hunk.
const (
	// Noticed means that a test failed without the hunk, or with a mutation of it.
	Noticed HunkResult = "noticed"
	// Unnoticed means that the tests built and passed all the same.
	Unnoticed HunkResult = "unnoticed"
	// Unjudged means that nothing which was tried gave an answer, or that the time ran out.
	Unjudged HunkResult = "unjudged"
)

// A Hunk is a run of changed lines of code.
type Hunk struct {
	// File is the path from the checkout's top. Line is the first of the hunk's, in the code that was run.
	File   string     `json:"file"`
	Line   int        `json:"line"`
	Result HunkResult `json:"result"`
	// By names a few of the tests that noticed.
	By []record.Masked `json:"by,omitempty"`
	// Tried says in a few words each what was done to the hunk, and what came of it.
	Tried []string `json:"tried,omitempty"`
}

// HunkCounts counts the hunks of each result.
type HunkCounts struct {
	Noticed   int `json:"noticed"`
	Unnoticed int `json:"unnoticed"`
	Unjudged  int `json:"unjudged"`
}

// Unmet says why a record does not meet an expectation. It returns nil if it does.
func (r *Record) Unmet(expected Expectation) *record.Result {
	return expected.Unmet(r.Comparison, r.Review)
}

// Unmet says why these findings do not meet the expectation. It returns nil if they do.
func (e Expectation) Unmet(comparison *Comparison, review *ChangeReview) *record.Result {
	if e == ExpectFix {
		if comparison != nil && comparison.Counts != nil && comparison.Counts.Fixed > 0 {
			return nil
		}
		return new(record.Because(record.NothingFixed,
			"no test was seen to fail without the change's code and to pass with it"))
	}
	if review == nil || review.Counts == nil {
		return new(record.Because(record.ChangeUntested, "the hunks of code were not tried"))
	}
	switch counts := review.Counts; {
	case counts.Unnoticed > 0:
		return new(record.Because(record.ChangeUntested,
			"no test noticed %s of code", record.Plural(counts.Unnoticed, "hunk")))
	case counts.Unjudged > 0:
		return new(record.Because(record.ChangeUntested,
			"%s of code could not be judged", record.Plural(counts.Unjudged, "hunk")))
	}
	return nil
}
