package results

import (
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/testname"
)

// A candidate is one result to be matched.
type candidate struct {
	suite, name string
	status      record.Status
}

// A likeness gives the same key to tests that may be one. It is false for a test of which it says nothing.
type likeness func(candidate) (key candidate, applies bool)

// likenesses are tried in order. Rows that cannot be told apart are first paired with those that fared the same, so
// that no change is invented, and the row that is left over is the one that made the difference. A failure is paired
// with a pass only if nothing but a generated part differs: otherwise a failing row could be swapped for an easy one.
var likenesses = []likeness{
	func(t candidate) (candidate, bool) { return candidate{suite: t.suite, name: t.name}, true },
	func(t candidate) (candidate, bool) {
		return candidate{suite: t.suite, name: testname.Stable(t.name), status: t.status}, true
	},
	func(t candidate) (candidate, bool) {
		return candidate{suite: t.suite, name: testname.Stable(t.name)}, true
	},
	func(t candidate) (candidate, bool) {
		function, found := rowFunction(t.name)
		return candidate{suite: t.suite, name: function, status: t.status}, found
	},
}

// pairUp pairs the tests of two runs, each at most once. It maps an index of found to one of known.
func pairUp(known, found []candidate) map[int]int {
	pairs := map[int]int{}
	taken := map[int]bool{}
	for _, keyOf := range likenesses {
		if len(pairs) == min(len(known), len(found)) {
			break
		}
		waiting := map[candidate][]int{}
		for i, test := range known {
			if taken[i] {
				continue
			}
			if key, applies := keyOf(test); applies {
				waiting[key] = append(waiting[key], i)
			}
		}
		for i, test := range found {
			if _, paired := pairs[i]; paired {
				continue
			}
			if key, applies := keyOf(test); applies && len(waiting[key]) > 0 {
				pairs[i] = waiting[key][0]
				taken[pairs[i]] = true
				waiting[key] = waiting[key][1:]
			}
		}
	}
	return pairs
}

// rowMarks are what runners put between a function's name and its row's.
var rowMarks = []string{"[", " with data set "}

// goRow has the import path and the function of a Go test that has a row.
var goRow = lazy.Regexp(`^(\S*?\.(?:Test|Fuzz)[^/.]*)/(.*)`)

// rowFunction returns the function of a row whose name holds a number or a path. A row that is named in plain words
// does not move, so there is none for it.
func rowFunction(name string) (function string, found bool) {
	const movingParts = "0123456789/"
	for _, mark := range rowMarks {
		if function, row, isRow := strings.Cut(name, mark); isRow && function != "" {
			return function, strings.ContainsAny(row, movingParts)
		}
	}
	if match := goRow().FindStringSubmatch(name); match != nil {
		row := match[2]
		return match[1], strings.ContainsAny(row, "0123456789") || strings.HasPrefix(row, "/")
	}
	return "", false
}
