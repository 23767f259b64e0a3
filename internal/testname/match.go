package testname

import "fornax-acquire-exec/internal/record"

// A Test is one result to be matched.
type Test struct {
	Suite, Name string
	Status      record.Status
}

// A likeness gives the same key to tests that may be one. It is false for a test of which it says nothing.
type likeness func(Test) (key Test, applies bool)

// likenesses are tried in order. Rows that cannot be told apart are first paired with those that fared the same, so
// that no change is invented, and the row that is left over is the one that made the difference. A failure is paired
// with a pass only if nothing but a generated part differs: otherwise a failing row could be swapped for an easy one.
var likenesses = []likeness{
	func(t Test) (Test, bool) { return Test{Suite: t.Suite, Name: t.Name}, true },
	func(t Test) (Test, bool) { return Test{Suite: t.Suite, Name: Stable(t.Name), Status: t.Status}, true },
	func(t Test) (Test, bool) { return Test{Suite: t.Suite, Name: Stable(t.Name)}, true },
	func(t Test) (Test, bool) {
		function, found := Function(t.Name)
		return Test{Suite: t.Suite, Name: function, Status: t.Status}, found
	},
}

// Match pairs the tests of one run with those of another, each at most once. It maps an index of found to one of known.
func Match(known, found []Test) map[int]int {
	pairs := map[int]int{}
	taken := map[int]bool{}
	for _, keyOf := range likenesses {
		if len(pairs) == min(len(known), len(found)) {
			break
		}
		waiting := map[Test][]int{}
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
