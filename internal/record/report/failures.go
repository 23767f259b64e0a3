package report

import (
	"fmt"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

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

// remarks is what follows a failing test's name: how its repeats went, its seed, and how it fared before.
func remarks(test record.Case, options Options) string {
	var said []string
	if test.Status == record.CaseFlaky {
		said = append(said, repeats(test))
	}
	if test.Seed != "" {
		said = append(said, "seed "+termtext.Shorten(string(test.Seed), 20))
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

// placeAndMessage is where a test failed and why. It is empty if the runner told neither.
func placeAndMessage(test record.Case) string {
	if test.Place != "" && test.Message != "" {
		return string(test.Place + ": " + test.Message)
	}
	return string(test.Place + test.Message)
}

// cause is placeAndMessage or, for want of a message, the start of what the test printed.
func cause(test record.Case) []string {
	const mostExcerptLines = 3
	said := lines(placeAndMessage(test))
	if test.Message == "" {
		said = append(said, firstLines(string(test.Excerpt), mostExcerptLines)...)
	}
	return said
}

// runningFacts names the tests that a timeout cut short.
func runningFacts(tests *record.Tests) []fact {
	if tests == nil || len(tests.Running) == 0 {
		return nil
	}
	return []fact{{"running", some(tests.Running)}}
}

// failedServices has the logs that may explain why a service failed.
func failedServices(r *document.Record) []document.Service {
	var services []document.Service
	for _, part := range r.Parts() {
		for _, service := range part.Services {
			if part.Reason == record.ServiceFailed && service.Output != "" {
				services = append(services, service)
			}
		}
	}
	return services
}

// lastWords is the end of the output that explains a verdict for which no test is to blame, such as a
// compiler's errors.
func lastWords(r *document.Record) []string {
	const most = 30
	for _, part := range r.Parts() {
		if _, total := failing(part.Tests); total > 0 || part.Verdict == record.Pass {
			continue
		}
		for _, step := range part.Prepared {
			failed := step.ExitCode == nil || *step.ExitCode != 0
			mattered := !step.Optional || part.Reason == record.DependenciesMissing
			if failed && mattered {
				return lastLines(string(step.Output), most)
			}
		}
		for _, run := range part.Runs {
			if run.Verdict != record.Pass {
				return lastLines(string(run.Output), most)
			}
		}
	}
	return nil
}

func lines(text string) []string {
	text = strings.Trim(strings.ReplaceAll(text, "\r", ""), "\n")
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

func firstLines(text string, n int) []string {
	all := lines(text)
	return all[:min(n, len(all))]
}

func lastLines(text string, n int) []string {
	all := lines(text)
	return all[max(len(all)-n, 0):]
}
