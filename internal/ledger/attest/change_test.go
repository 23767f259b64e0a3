package attest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// reviewed is a review of a fix with a new test: the base is red, and its tests pass on this side's code.
func reviewed(changes ...func(*document.Record)) *document.Record {
	r := passing()
	r.Probe = record.Review
	r.Subject.Source = record.FromCommit
	r.Comparison = &document.Comparison{
		Base:          baseSHA,
		Counts:        &document.ChangeCounts{Fixed: 1},
		Files:         &document.ChangedFiles{Code: []string{"a.go"}, Tests: []string{"a_test.go"}},
		AtBase:        &document.BaseResult{Verdict: record.Fail},
		WithBaseTests: &document.BaseResult{Verdict: record.Pass},
	}
	r.Review = &document.ChangeReview{Counts: &document.HunkCounts{Noticed: 1}}
	for _, change := range changes {
		change(r)
	}
	return r
}

func TestDemandsOfAChange(t *testing.T) {
	var (
		merged    = func(r *document.Record) { r.Subject.Source = record.FromMerge }
		patched   = func(r *document.Record) { r.Subject.Source = record.FromPatch }
		noFix     = func(r *document.Record) { r.Comparison.Counts.Fixed = 0 }
		weakens   = func(r *document.Record) { r.Comparison.Counts.Weakened = 1 }
		redefines = func(r *document.Record) { r.Comparison.Counts.Redefined = 1 }
		admits    = func(r *document.Record) { r.Comparison.Counts.AllowedRewritten = 1 }
		unnoticed = func(r *document.Record) { r.Review.Counts.Unnoticed = 1 }
		noHunks   = func(r *document.Record) { r.Review = nil }
		narrowed  = func(r *document.Record) { r.Command.Only = []record.Masked{"a"} }
		greenBase = func(r *document.Record) { r.Comparison.AtBase.Verdict = record.Pass }
		stillRed  = func(r *document.Record) { r.Comparison.WithBaseTests.Verdict = record.Fail }
		cutShort  = func(r *document.Record) { r.Comparison.WithBaseTests.Partial = true }
		unchecked = func(r *document.Record) { r.Comparison.Files.Unchecked = []string{"lib.rs"} }
		onlyCode  = func(r *document.Record) {
			r.Comparison.Files.Tests = nil
			r.Comparison.WithBaseTests = nil
		}
		older = func(r *document.Record) {
			r.Comparison.Files = nil
			r.Comparison.WithBaseTests = nil
		}

		fix      = Demands{Expect: []document.Expectation{document.ExpectFix}}
		both     = Demands{Expect: document.Expectations}
		noneLost = Demands{Against: baseSHA, NoneLost: true}
	)
	for _, c := range []struct {
		name    string
		demands Demands
		record  *document.Record
		// unmet is part of the refusal, or empty if there must be none.
		unmet string
	}{
		{"no merge was needed", Demands{Commit: headSHA, Source: record.FromCommit}, reviewed(), ""},
		{"a merge", both, reviewed(merged), ""},
		{"a merge's commit", Demands{Commit: headSHA}, reviewed(merged), "it ran a merge"},
		{"a patch's base", Demands{Commit: headSHA}, reviewed(patched), "it ran a patch"},
		{"a step's merge", Demands{Commit: headSHA}, sequence(passing(), reviewed(merged)), "for no commit"},
		{"a merge's source", Demands{Source: record.FromCommit}, reviewed(merged), "source was the merge"},
		{"a patch's source", Demands{Source: record.FromWorktree}, reviewed(patched), "source was the patch"},

		{"no comparison", fix, passing(), "no comparison"},
		{"CI", fix, query("acme/api"), "it ran no command"},
		{"no fix", both, reviewed(noFix), "--expect fix is not met"},
		{"a rerun's fix", fix, reviewed(noHunks), ""},
		{"a rerun's hunks", both, reviewed(noHunks), "were not tried"},
		{"unnoticed", both, reviewed(unnoticed), "no test noticed 1 hunk"},
		{"narrowed", fix, reviewed(narrowed), "only the tests"},
		{"a fix that redefines", fix, reviewed(redefines), "it rewrote 1 test"},
		{"a fix that weakens", fix, reviewed(weakens), "it rewrote 1 test"},
		{"a fix with a test admitted", fix, reviewed(admits), ""},
		{"an older fix", fix, reviewed(older), "an earlier release"},

		{"the red base is made up for", noneLost, reviewed(), ""},
		{"red on both sides", noneLost, reviewed(stillRed), "would not show"},
		{"cut short on this side", noneLost, reviewed(cutShort), "would not show"},
		{"tests in code", noneLost, reviewed(unchecked), "would not show"},
		{"the same test files", noneLost, reviewed(onlyCode), ""},
		{"the same test files fail", noneLost, reviewed(onlyCode, bFails), "would not show"},
		{"an older red base", noneLost, reviewed(older), "would not show"},
		{"an older green base", noneLost, reviewed(older, greenBase), ""},
		{"redefined", noneLost, reviewed(greenBase, stillRed, redefines), ""},
		{"weakened", noneLost, reviewed(weakens), "it weakened 1 test"},
		{"admitted", noneLost, reviewed(admits), "may have been weakened"},
	} {
		err := c.demands.Check(Verified{Record: c.record, Commit: c.record.ProvenCommit()}, now)
		if c.unmet == "" {
			assert.NoError(t, err, c.name)
		} else {
			assert.ErrorContains(t, err, c.unmet, c.name)
		}
	}
	assert.Contains(t, Verified{Record: reviewed(merged, admits)}.Claim(),
		"for a merge and no commit, against 111111111111 with 1 test admitted")
}
