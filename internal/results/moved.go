package results

import "slices"

// Align returns tests, in which each whose name has moved has the Identity that it has among the known.
func Align(known, tests []Outcome) []Outcome {
	missing := without(known, tests)
	strangers := without(tests, known)
	moved := map[Identity]Identity{}
	for stranger, match := range pairUp(candidatesOf(missing), candidatesOf(strangers)) {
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

func candidatesOf(outcomes []Outcome) []candidate {
	var tests []candidate
	for _, o := range outcomes {
		tests = append(tests, candidate{suite: o.PlainSuite, name: o.PlainName, status: o.Status})
	}
	return tests
}

// mergeRepeat adds the histories of another run of the same code. A test whose name has moved keeps its first one.
func (ts *testSet) mergeRepeat(run []history) {
	var known, found []candidate
	for _, h := range ts.order {
		known = append(known, candidate{suite: h.suite, name: h.name, status: h.status()})
	}
	for i := 0; len(known) > 0 && i < len(run); i++ {
		found = append(found, candidate{suite: run[i].suite, name: run[i].name, status: run[i].status()})
	}
	pairs := pairUp(known, found)
	for i, h := range run {
		if first, isKnown := pairs[i]; isKnown {
			h.test = ts.order[first].test
		}
		ts.merge(h)
	}
}
