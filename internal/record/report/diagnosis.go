package report

import (
	"fmt"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// Cause says when a test fails, in words that follow its name.
func Cause(d document.Diagnosis) string {
	switch {
	case d.Cause == document.Always:
		return "always fails"
	case d.Cause == document.ByOrder && d.PassesAfter:
		return "fails unless it runs after " + some(d.Polluters)
	case d.Cause == document.ByOrder && len(d.Polluters) > 0:
		return "fails after " + some(d.Polluters)
	case d.Cause == document.ByOrder:
		return "fails in some orders of the tests"
	case d.Cause == document.ByLoad:
		return "fails when the CPU is starved"
	case d.Cause == document.ByTimeZone && d.TimeZone == "":
		return "fails in this host's time zone"
	case d.Cause == document.ByTimeZone:
		return "fails in the time zone " + string(d.TimeZone)
	}
	return "fails by chance: neither order, load nor time zone was seen to matter"
}

func diagnosisFacts(diagnoses []document.Diagnosis) []fact {
	var facts []fact
	for _, d := range diagnoses {
		facts = append(facts, fact{"test", string(d.Test)})
		if why := placeAndMessage(record.Case{Place: d.Place, Message: d.Message}); why != "" {
			facts = append(facts, fact{"failure", why})
		}
		rates := failedOf(d.Rate)
		if d.Without != nil {
			rates += " then, and " + failedOf(*d.Without) + " otherwise"
		}
		facts = append(facts,
			factf("cause", "%s: it %s", d.Cause, Cause(d)),
			fact{"rates", rates},
			fact{"reproduce", termtext.Command(asStrings(d.Reproduce))},
		)
	}
	return facts
}

func failedOf(rate document.Rate) string {
	return fmt.Sprintf("%d of %s failed", rate.Failures, record.Plural(rate.Runs, "run"))
}
