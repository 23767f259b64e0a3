package report

import (
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// parts returns a record and then its steps.
func parts(r *record.Record) []*record.Record {
	return slices.Concat([]*record.Record{r}, r.Steps)
}

// failing returns the failed and flaky tests that the record names, and how many there were in all.
func failing(tests *record.Tests) (named []record.Case, total int) {
	if tests == nil {
		return nil, 0
	}
	for _, test := range tests.Cases {
		if test.Status == record.CaseFailed || test.Status == record.CaseFlaky {
			named = append(named, test)
		}
	}
	return named, tests.Failed + tests.Flaky
}

// remarks is what follows a failing test's name: how its repeats went, and how it fared before.
func remarks(test record.Case, options Options) string {
	var said []string
	if test.Status == record.CaseFlaky {
		said = append(said, repeats(test))
	}
	if past := options.past(test); past != "" {
		said = append(said, past)
	}
	if said == nil {
		return ""
	}
	return " (" + strings.Join(said, "; ") + ")"
}

func repeats(test record.Case) string {
	return fmt.Sprintf("%d passed, %d failed", test.Passes, test.Failures)
}

// cause is where a test failed and why, in a few lines.
func cause(test record.Case) string {
	return firstLines(string(test.Excerpt), 4)
}

// alarming reports whether a check is among those that made the verdict a failure.
func alarming(check record.Check) bool {
	return check.Counts() && (check.State == record.CheckFailure || check.State == record.CheckCancelled)
}

// unsettled reports whether a check stands between the commit and a pass.
func unsettled(check record.Check) bool {
	return check.Counts() && check.State != record.CheckSuccess && check.State != record.CheckSkipped
}

func checkName(check record.Check) string {
	if check.Workflow == "" {
		return check.Name
	}
	return check.Workflow + " / " + check.Name
}

// explanation is what the forge said of a failed check, a line at a time.
func explanation(record.Check) []string {
	return nil
}

// lastWords is the end of the output that explains a verdict for which no test is to blame, such as a
// compiler's errors.
func lastWords(r *record.Record) string {
	const most = 30
	for _, part := range parts(r) {
		if _, total := failing(part.Tests); total > 0 || part.Verdict == record.Pass {
			continue
		}
		for _, step := range part.Prepared {
			if step.ExitCode == nil || *step.ExitCode != 0 {
				return lastLines(string(step.Output), most)
			}
		}
		for _, run := range part.Runs {
			if run.Verdict != record.Pass {
				return lastLines(string(run.Output), most)
			}
		}
	}
	return ""
}

func lines(text string) []string {
	text = strings.Trim(strings.ReplaceAll(text, "\r", ""), "\n")
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

func firstLines(text string, n int) string {
	all := lines(text)
	return strings.Join(all[:min(n, len(all))], "\n")
}

func lastLines(text string, n int) string {
	all := lines(text)
	return strings.Join(all[max(len(all)-n, 0):], "\n")
}
