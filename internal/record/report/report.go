// Package report presents a record: as text for a terminal, as Markdown for a ticket, and as JUnit XML for a
// dashboard. Nearly everything in a record is untrusted, and in each format it stays text.
package report

import (
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// Options are what a report takes from outside the record.
type Options struct {
	// Colour lets Text colour the verdict.
	Colour bool
	// Verbose lets Text tell of the prepare steps that went well, and of usage and limits.
	Verbose bool
	// EndOfOutput is for a reader who has not seen the output. Text then quotes its end, if no test is to blame.
	EndOfOutput bool
	// History says how a failing test fared before, such as "new". It may be nil, or return "".
	History func(record.Case) string
}

func (o Options) past(test record.Case) string {
	if o.History == nil {
		return ""
	}
	return o.History(test)
}

// verdictWord is the record's verdict as one word. Where nothing ran, the outcome says more.
func verdictWord(r *document.Record) string {
	if r.Verdict == record.NotRun {
		return strings.ToUpper(string(r.Outcome))
	}
	return strings.ToUpper(string(r.Verdict))
}
