package results

import (
	"fmt"

	"fornax-acquire-exec/internal/record"
)

// Combine gives the result of several runs that each ended by themselves. tests may be nil.
func Combine(results []record.Result, tests *record.Tests) record.Result {
	worst := results[0]
	passes := 0
	for _, result := range results {
		if result.Verdict().Worse(worst.Verdict()) {
			worst = result
		}
		if result.Verdict() == record.Pass {
			passes++
		}
	}
	if len(results) == 1 {
		return worst
	}
	// Every run can fail and yet no test fail every time.
	testsDecided := tests != nil && (worst.Reason == record.TestsFailed || worst.Reason == record.FlakyTests)
	switch {
	case testsDecided && tests.Flaky > 0 && tests.Failed == 0:
		worst = flaky(tests.Counts)
	case passes > 0 && worst.Verdict() == record.Fail:
		worst = record.Because(record.FlakyTests, "the results are mixed: once, %s", worst.Message)
	case testsDecided && worst.Reason == record.TestsFailed:
		worst.Message = fmt.Sprintf("%d of %s failed", tests.Failed, record.Plural(tests.Total(), "test"))
	}
	worst.Message += fmt.Sprintf("; %d of %d runs passed", passes, len(results))
	return worst
}
