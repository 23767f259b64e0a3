package results

import (
	"slices"

	"fornax-acquire-exec/internal/testname"
)

// Align returns tests, in which each whose name has moved has the Identity that it has among the known.
func Align(known, tests []Outcome) []Outcome {
	missing := without(known, tests)
	strangers := without(tests, known)
	moved := map[Identity]Identity{}
	for stranger, match := range testname.Match(toMatch(missing), toMatch(strangers)) {
		moved[strangers[stranger].ID] = missing[match].ID
	}
	aligned := slices.Clone(tests)
	for i, test := range tests {
		if id, hasMoved := moved[test.ID]; hasMoved {
			aligned[i].ID = id
		}
	}
	return aligned
}

// without returns the outcomes whose Identity none of the others has.
func without(outcomes, others []Outcome) []Outcome {
	present := make(map[Identity]bool, len(others))
	for _, other := range others {
		present[other.ID] = true
	}
	var rest []Outcome
	for _, outcome := range outcomes {
		if !present[outcome.ID] {
			rest = append(rest, outcome)
		}
	}
	return rest
}

func toMatch(outcomes []Outcome) []testname.Test {
	var tests []testname.Test
	for _, o := range outcomes {
		tests = append(tests, testname.Test{Suite: o.PlainSuite, Name: o.PlainName, Status: o.Status})
	}
	return tests
}

// mergeRepeat adds the histories of another run of the same code. A test whose name has moved keeps its first one.
func (ts *testSet) mergeRepeat(run []history) {
	var known, found []testname.Test
	for _, h := range ts.order {
		known = append(known, testname.Test{Suite: h.suite, Name: h.name, Status: h.status()})
	}
	for i := 0; len(known) > 0 && i < len(run); i++ {
		found = append(found, testname.Test{Suite: run[i].suite, Name: run[i].name, Status: run[i].status()})
	}
	pairs := testname.Match(known, found)
	for i, h := range run {
		if first, isKnown := pairs[i]; isKnown {
			h.test = ts.order[first].test
		}
		ts.merge(h)
	}
}
