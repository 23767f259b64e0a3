package attest

import (
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// Claim says in one line what a verified record is evidence of: its verdict, command, basis, code and sandbox.
func (v Verified) Claim() string {
	const mostColumns = 120
	r := v.Record
	clauses := []string{fmt.Sprintf("%s of `%s`", r.Verdict, termtext.Shorten(r.Summary(), mostColumns))}
	if basis := describeBasis(r); basis != "" {
		clauses = append(clauses, basis)
	}
	clauses = append(clauses, v.describeCode())
	for _, part := range r.Parts() {
		if change := describeChange(part.Comparison); change != "" {
			clauses = append(clauses, change)
		}
	}
	if ignored, _ := ignoredPaths(r); v.Commit != "" && len(ignored) > 0 {
		clauses = append(clauses, "with what is ignored in "+termtext.Shorten(termtext.Command(ignored), mostColumns))
	}
	if tier := weakestTier(r); tier != "" {
		clauses = append(clauses, fmt.Sprintf("in the %s tier", tier))
	}
	return termtext.Line(strings.Join(clauses, ", "))
}

func describeBasis(r *document.Record) string {
	tests := 0
	for _, part := range partsWith(r, counted) {
		tests += part.Tests.Total() - part.Tests.Skipped
	}
	switch {
	case slices.ContainsFunc(r.Parts(), (*document.Record).Narrowed):
		return "by only the tests chosen by --failed"
	case tests > 0:
		return "by " + record.Plural(tests, "counted test")
	case len(r.AllRuns()) > 0:
		return "with no tests counted"
	}
	return ""
}

func (v Verified) describeCode() string {
	ofWorktree := func(part *document.Record) bool {
		return part.Subject != nil && part.Subject.Source != record.FromCommit
	}
	switch {
	case v.Record.Subject.Combined():
		return fmt.Sprintf("for a %s and no commit", v.Record.Subject.Source)
	case v.Commit == "":
		return "for no commit"
	case slices.ContainsFunc(v.Record.Parts(), ofWorktree):
		return "in a working tree at commit " + v.Commit.Short()
	}
	return "at commit " + v.Commit.Short()
}

// Claim says in one line what the hosts that passed are evidence of. Hosts with the same claim are counted together.
func (f Fleet) Claim() string {
	const mostClaims = 3
	var claims []string
	hosts := map[string]int{}
	for _, answer := range f.Answers {
		if answer.Result != Passed {
			continue
		}
		if hosts[answer.claim] == 0 {
			claims = append(claims, answer.claim)
		}
		hosts[answer.claim]++
	}
	var said []string
	for _, claim := range claims[:min(len(claims), mostClaims)] {
		said = append(said, fmt.Sprintf("%s, in %s", claim, record.Plural(hosts[claim], "answer")))
	}
	if more := len(claims) - len(said); more > 0 {
		said = append(said, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(said, "; ")
}
