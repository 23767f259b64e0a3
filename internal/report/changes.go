package report

import (
	"fornax-acquire-exec/internal/record"
)

// A change is one of a comparison's lists.
type change struct {
	label   string
	meaning string
	names   []record.Masked
	// total may be more than the record has names for.
	total int
}

// changes returns a comparison's lists, the most alarming first.
func changes(c *record.Comparison) []change {
	return []change{
		{"broken", "passed at the base, fails here", c.Broken, len(c.Broken)},
		{"lost", "ran at the base; gone, skipped or deselected here", c.Lost, len(c.Lost)},
		{"still failing", "fails on both sides", c.StillFailing, len(c.StillFailing)},
		{"fixed", "failed at the base, passes here", c.Fixed, len(c.Fixed)},
		{"added", "did not run at the base", c.Added, len(c.Added)},
	}
}

func bisectFacts(search *record.Bisection) []fact {
	if search == nil {
		return nil
	}
	var facts []fact
	if search.Culprit != "" {
		facts = append(facts, fact{"culprit", string(search.Culprit)})
	} else if len(search.Candidates) > 0 {
		var commits []string
		for _, commit := range search.Candidates {
			commits = append(commits, commit.Short())
		}
		facts = append(facts, fact{"suspects", some(commits)})
	}
	runs := record.Plural(search.Runs, "run")
	return append(facts, factf("search", "%s, confidence %.3f", runs, search.Confidence))
}
