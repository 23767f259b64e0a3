package question

import (
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

// Names tells which names belong to tests of more than one suite.
type Names struct {
	suites map[record.Masked]record.Masked
	shared map[record.Masked]bool
}

// NamesOf looks at all the lists together.
func NamesOf(lists ...[]results.Outcome) Names {
	n := Names{suites: map[record.Masked]record.Masked{}, shared: map[record.Masked]bool{}}
	for _, tests := range lists {
		for _, test := range tests {
			if suite, seen := n.suites[test.Name]; seen && suite != test.Suite {
				n.shared[test.Name] = true
			}
			n.suites[test.Name] = test.Suite
		}
	}
	return n
}

// Of is the test's own, with its suite if that is needed to tell it from another.
func (n Names) Of(test results.Outcome) record.Masked {
	if n.shared[test.Name] && test.Suite != "" {
		return test.Name + " (" + test.Suite + ")"
	}
	return test.Name
}

// PlainOf is Of without the masks that a checkout chose. It is for matching, and is never shown.
func (n Names) PlainOf(test results.Outcome) string {
	if n.shared[test.Name] && test.Suite != "" {
		return test.PlainName + " (" + test.PlainSuite + ")"
	}
	return test.PlainName
}
