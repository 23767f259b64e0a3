package report

import (
	"fmt"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// bisectFacts end with the culprit or, if there is none, with the commits that it may be.
func bisectFacts(search *document.Bisection) []fact {
	if search == nil {
		return nil
	}
	commits := record.Plural(search.Commits, "commit")
	runs := record.Plural(search.Runs, "run")
	facts := []fact{factf("searched", "%s..%s: %s, %s", search.Good.Short(), search.Bad.Short(), commits, runs)}
	if len(search.Followed) > 0 {
		facts = append(facts, fact{"followed", some(search.Followed)})
	}
	if search.Culprit == "" {
		return append(facts, candidateFacts(search)...)
	}
	facts = append(facts,
		factf("culprit", "%s, %s", search.Culprit, confidence(search)),
		fact{"author", search.Author},
		fact{"date", search.Date.Format(time.RFC3339)},
		fact{"subject", search.Subject},
	)
	if search.Before != nil && search.After != nil {
		facts = append(facts, runCounts("before it", *search.Before), runCounts("since", *search.After))
	}
	return facts
}

func candidateFacts(search *document.Bisection) []fact {
	if len(search.Candidates) == 0 {
		return nil
	}
	var commits []string
	for _, commit := range search.Candidates {
		commits = append(commits, commit.Short())
	}
	list := some(commits)
	if search.CandidatesTruncated {
		list += ", and others that the record leaves out"
	}
	return []fact{factf("one of", "%s; %s", list, confidence(search))}
}

// confidence rounds down, so that it never claims certainty that the search lacked.
func confidence(search *document.Bisection) string {
	return fmt.Sprintf("confidence %.1f%%", float64(int(search.Confidence*1000))/10)
}

func runCounts(label string, counts document.RunCounts) fact {
	return factf(label, "%d passed, %d failed", counts.Passes, counts.Failures)
}
