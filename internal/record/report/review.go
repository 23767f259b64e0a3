package report

import (
	"fmt"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// reviewFacts name the paths that conflict, or the hunks of code that the tests do not hold.
func reviewFacts(review *document.ChangeReview) []fact {
	switch {
	case review == nil:
		return nil
	case len(review.Conflicts) > 0:
		return []fact{{"conflicts", some(review.Conflicts)}}
	case review.Counts == nil:
		return nil
	}
	n := review.Counts
	total := n.Noticed + n.Unnoticed + n.Unjudged
	if total == 0 {
		return []fact{{"hunks", "none of code to try"}}
	}
	facts := []fact{factf("hunks", "%d of %d noticed by a test", n.Noticed, total)}
	if n.Unnoticed > 0 {
		facts = append(facts, fact{"unnoticed", places(review.Hunks, document.Unnoticed, n.Unnoticed)})
	}
	if n.Unjudged > 0 {
		facts = append(facts, fact{"unjudged", places(review.Hunks, document.Unjudged, n.Unjudged)})
	}
	return facts
}

// places gives the file:line of the first hunks with a result, and counts the rest of total.
func places(hunks []document.Hunk, result document.HunkResult, total int) string {
	const most = 8
	var shown []string
	for _, hunk := range hunks {
		if hunk.Result == result && len(shown) < most {
			shown = append(shown, fmt.Sprintf("%s:%d", hunk.File, hunk.Line))
		}
	}
	text := strings.Join(shown, ", ")
	switch more := total - len(shown); {
	case len(shown) == 0:
		return record.Plural(total, "hunk")
	case more > 0:
		return fmt.Sprintf("%s and %d more", text, more)
	}
	return text
}
