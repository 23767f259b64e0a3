package history

import (
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/testname"
)

// A result is how one test fared in one attempt.
type result struct {
	suite, name      record.Masked
	hasNamesake      bool // in the same attempt
	passes, failures int
}

// resultsOf leaves out the tests that were skipped.
//
// The first release spelled suites differently, so its tests are known by name alone where that is
// enough. The first later result of that name takes their history over.
func resultsOf(r *document.Record) []result {
	ofFirstRelease := r.Subject != nil && r.Subject.Source == ""
	named := make(map[record.Masked]int, len(r.Tests.Cases))
	for _, c := range r.Tests.Cases {
		named[c.Name]++
	}
	var results []result
	for _, c := range r.Tests.Cases {
		next := result{suite: c.Suite, name: stableName(c), hasNamesake: named[c.Name] > 1}
		if ofFirstRelease && !next.hasNamesake {
			next.suite = ""
		}
		next.passes, next.failures = outcomes(c)
		if next.passes+next.failures > 0 {
			results = append(results, next)
		}
	}
	return results
}

// stableName is the same for the rows of a test that differ only in what a run made afresh.
func stableName(c record.Case) record.Masked { return record.Masked(testname.Stable(string(c.Name))) }

// outcomes counts a case's passes and failures. Only one that ran more than once gives its own counts.
func outcomes(c record.Case) (passes, failures int) {
	switch {
	case c.Passes+c.Failures > 0:
		return c.Passes, c.Failures
	case c.Status == record.CasePassed:
		return 1, 0
	case c.Status == record.CaseFailed:
		return 0, 1
	case c.Status == record.CaseFlaky:
		return 1, 1
	}
	return 0, 0
}
