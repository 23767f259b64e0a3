package report

import (
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// mostNamed is how many tests of each kind a conclusion names.
const mostNamed = 5

// Conclusion is what a person must not miss, even when the record goes to a program: a few of the tests that are to
// blame, and then the end of Text.
func Conclusion(r *document.Record, options Options) string {
	s := &summary{options: options}
	if len(r.Diagnosis) == 0 {
		s.failedNames(r)
	}
	for _, list := range doubtfulChanges(r) {
		s.list(list)
	}
	s.conclusion(r)
	return s.String()
}

func (s *summary) failedNames(r *document.Record) {
	var shown []record.Case
	total := 0
	for _, part := range r.Parts() {
		named, count := failing(part.Tests)
		shown = append(shown, named[:min(len(named), mostNamed-len(shown))]...)
		total += count
	}
	for _, test := range shown {
		text := termtext.Shorten(string(test.Name), mostColumns)
		if test.Place != "" {
			text += " at " + termtext.Shorten(string(test.Place), mostColumns)
		}
		if test.Seed != "" {
			text += ", with the seed " + termtext.Shorten(string(test.Seed), mostColumns)
		}
		s.field(string(test.Status), text)
	}
	s.more(total - len(shown))
}

// doubtfulChanges has the tests that did not fail, and yet speak against a change. A sequence's steps share the lists.
func doubtfulChanges(r *document.Record) []change {
	lost := change{label: "lost"}
	weakened := change{label: "weakened"}
	redefined := change{label: "redefined"}
	for _, part := range r.Parts() {
		if c := part.Comparison; c != nil && c.Counts != nil {
			lost.add(c.Lost, c.Counts.Lost)
			weakened.add(c.Weakened, c.Counts.Weakened)
			redefined.add(c.Redefined, c.Counts.Redefined)
		}
	}
	return []change{lost, weakened, redefined}
}

func (c *change) add(tests []record.Masked, total int) {
	c.tests = append(c.tests, tests[:min(len(tests), mostNamed-len(c.tests))]...)
	c.total += total
}
