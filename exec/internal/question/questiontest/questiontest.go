// Package questiontest makes up runs for the tests of questions.
package questiontest

import (
	"crypto/sha256"
	"strings"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

// RanTests makes a run of words such as "a", "b:failed" and "suite/c:skipped".
func RanTests(words string) question.Summary {
	run := question.Summary{Result: record.Because(record.Passed, "passed"), Counts: &record.Counts{}}
	for word := range strings.FieldsSeq(words) {
		id, status, notPassed := strings.Cut(word, ":")
		suite, name, inSuite := strings.Cut(id, "/")
		if !inSuite {
			name = id
		}
		sum := sha256.Sum256([]byte(id))
		test := results.Outcome{
			ID:         results.Identity(sum[:]),
			Name:       record.Masked(name),
			Suite:      record.Masked(suite),
			PlainName:  name,
			PlainSuite: suite,
			Status:     record.Status(status),
		}
		switch {
		case !notPassed:
			test.Status = record.CasePassed
			run.Counts.Passed++
		case test.Status == record.CaseSkipped:
			run.Counts.Skipped++
		default:
			run.Counts.Failed++
			run.Result = record.Because(record.TestsFailed, "failed")
		}
		run.Tests = append(run.Tests, test)
	}
	return run
}

// EndedWith makes a run that counted no tests.
func EndedWith(reason record.Reason) question.Summary {
	return question.Summary{Result: record.Because(reason, "%s", reason), Partial: reason == record.BuildFailed}
}

// EndedEarly marks a run in which some tests were never reached.
func EndedEarly(run question.Summary) question.Summary {
	run.Partial = true
	return run
}
