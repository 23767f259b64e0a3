package report

import "fornax-acquire-exec/internal/record"

// skipFacts gives the commonest reasons for which tests were skipped. It is empty if the runner told none.
func skipFacts(tests *record.Tests) []fact {
	const mostReasons = 5
	if tests == nil || len(tests.SkipReasons) == 0 {
		return nil
	}
	var facts []fact
	rest := tests.Skipped
	for _, group := range tests.SkipReasons[:min(len(tests.SkipReasons), mostReasons)] {
		facts = append(facts, factf("skipped", "%s: %s", record.Plural(group.Count, "test"), group.Reason))
		rest -= group.Count
	}
	if rest > 0 {
		facts = append(facts, factf("skipped", "%d more", rest))
	}
	return facts
}
