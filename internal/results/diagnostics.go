package results

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// A diagnostic is a tool's way of saying why it ran no test: all of some phrases, anywhere in the output.
type diagnostic struct {
	reason  record.Reason
	phrases []string
}

func cannotFetch(phrases ...string) diagnostic {
	return diagnostic{record.DependenciesMissing, phrases}
}
func usageError(phrases ...string) diagnostic   { return diagnostic{record.UsageError, phrases} }
func foundNoTests(phrases ...string) diagnostic { return diagnostic{record.NoTests, phrases} }
func cannotBuild(phrases ...string) diagnostic  { return diagnostic{record.BuildFailed, phrases} }

// findDiagnostic returns the line of output that has the first phrase of any runner's diagnostic for the reason, or "".
func findDiagnostic(reason record.Reason, output string) string {
	absent := func(phrase string) bool { return !strings.Contains(output, phrase) }
	for _, f := range formats {
		for _, s := range f.diagnostics {
			if s.reason == reason && !slices.ContainsFunc(s.phrases, absent) {
				return lineAt(output, strings.Index(output, s.phrases[0]))
			}
		}
	}
	return ""
}

// missingIn names the third-party module or program that text says is absent, or is "".
func missingIn(text string, tree Checkout) string {
	for _, f := range formats {
		if f.missing == nil {
			continue
		}
		if name := f.missing(text, tree); name != "" {
			return name
		}
	}
	return ""
}

// missingDependency names a missing dependency, if every failure that is explained comes from one.
func (r *Run) missingDependency(tree Checkout) string {
	missing := ""
	for _, h := range r.order {
		if h.failures == 0 {
			continue
		}
		if h.failure == nil || h.failure.message == "" {
			if r.explained > maxExcerpts {
				continue
			}
			return ""
		}
		missing = missingIn(h.failure.message, tree)
		if missing == "" {
			return ""
		}
	}
	if r.unnamed.Failed > 0 {
		return ""
	}
	return missing
}
