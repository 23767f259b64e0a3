package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// reviewOfAMerge fixes one test and redefines another.
func reviewOfAMerge() *document.Record {
	r := failedRerun()
	r.Probe = record.Review
	r.Runs = nil
	r.Tests = &record.Tests{Runner: "go", Counts: record.Counts{Passed: 4}}
	r.Subject = &record.Subject{
		Source: record.FromMerge, Commit: headSHA, Dirty: new(true), Note: "it was merged into the base",
	}
	oneFailed := &document.BaseResult{Verdict: record.Fail, Message: "1 of 4 tests failed"}
	r.Comparison = &document.Comparison{
		Base:          baseSHA,
		AtBase:        oneFailed,
		WithBaseTests: oneFailed,
		Fixed:         []record.Masked{"api.TestLogin"},
		Redefined:     []record.Masked{"api.TestTax"},
		Counts:        &document.ChangeCounts{Fixed: 1, Redefined: 1},
		Files:         &document.ChangedFiles{Code: []string{"tax.go"}, Tests: []string{"tax_test.go"}},
		OldFailures:   []record.Case{{Name: "api.TestTax", Place: "tax_test.go:9", Message: "got 21, want 19"}},
	}
	r.Review = &document.ChangeReview{
		Counts: &document.HunkCounts{Noticed: 1, Unnoticed: 1, Unjudged: 3},
		Hunks: []document.Hunk{
			{File: "tax.go", Line: 4, Result: document.Noticed},
			{File: "tax.go", Line: 30, Result: document.Unnoticed},
			{File: "tax.go", Line: 52, Result: document.Unjudged},
		},
	}
	r.Conclude(record.Because(record.TestsRedefined, "it changes what api.TestTax pinned"))
	return r
}

func TestTextOfAReview(t *testing.T) {
	assert.Equal(t, `  code      9fceb02d0ae5, but not alone: it was merged into the base
  record    019b3c7e-52a1-7c3e-9d41-6f0b8a2c5e17
  base      111111111111, fail: 1 of 4 tests failed
  old tests the base's, run on this side's code, fail: 1 of 4 tests failed
  files     1 code file changed; 1 test file changed
  changes   1 redefined, 1 fixed
  redefined api.TestTax
  fixed     api.TestLogin
  old test  api.TestTax fails on this code
              tax_test.go:9: got 21, want 19
  hunks     1 of 5 noticed by a test
  unnoticed tax.go:30
  unjudged  tax.go:52 and 2 more
INCONCLUSIVE: it changes what api.TestTax pinned
`, Text(reviewOfAMerge(), Options{}))
}

func TestEachFormatTellsOfTheChange(t *testing.T) {
	for want, change := range map[string]func(*document.Record){
		"got 21, want 19": func(*document.Record) {},
		"tax.go:30":       func(r *document.Record) { r.Conclude(record.Because(record.Passed, "all passed")) },
		"tax.go, go.sum": func(r *document.Record) {
			r.Comparison = nil
			r.Review = &document.ChangeReview{Conflicts: []string{"tax.go", "go.sum"}}
		},
		"undefined: Rate": func(r *document.Record) {
			r.Comparison.OldFailures = nil
			r.Comparison.WithBaseTests = &document.BaseResult{Output: "tax_test.go:9: undefined: Rate\nFAIL\n"}
		},
		"lib.rs: tests changed there": func(r *document.Record) { r.Comparison.Files.Unchecked = []string{"lib.rs"} },
		"api.TestOld": func(r *document.Record) {
			r.Comparison.AllowedRewritten = []record.Masked{"api.TestOld"}
			r.Comparison.Counts.AllowedRewritten = 1
		},
	} {
		r := reviewOfAMerge()
		change(r)
		var junit strings.Builder
		require.NoError(t, JUnit(&junit, r))
		for _, shown := range []string{Text(r, Options{}), Markdown(r, Options{}), junit.String()} {
			assert.Contains(t, shown, want)
		}
	}
}

func TestMarkdownOfAMergeLeadsWithTheChangeAndNamesNoCommit(t *testing.T) {
	markdown := Markdown(reviewOfAMerge(), Options{})
	assert.Regexp(t, "^## INCONCLUSIVE: .*\n\n### The change\n", markdown)
	assert.NotContains(t, markdown, string(headSHA))
}

func TestAHugeChangeFitsAScreen(t *testing.T) {
	shown := &summary{}
	shown.change(everything("x", 500))
	assert.LessOrEqual(t, strings.Count(shown.String(), "\n"), 35)
}
