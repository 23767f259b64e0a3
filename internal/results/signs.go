package results

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// A sign is a tool's way of saying why it ran no test: all of some phrases, anywhere in the output.
type sign struct {
	reason  record.Reason
	phrases []string
}

func cannotFetch(phrases ...string) sign  { return sign{record.DependenciesMissing, phrases} }
func misused(phrases ...string) sign      { return sign{record.UsageError, phrases} }
func foundNoTests(phrases ...string) sign { return sign{record.NoTests, phrases} }
func cannotBuild(phrases ...string) sign  { return sign{record.BuildFailed, phrases} }

// signOf returns the line of output that has the first phrase of any runner's sign of the reason, or "".
func signOf(reason record.Reason, output string) string {
	absent := func(phrase string) bool { return !strings.Contains(output, phrase) }
	for _, f := range formats {
		for _, s := range f.signs {
			if s.reason == reason && !slices.ContainsFunc(s.phrases, absent) {
				return lineAt(output, strings.Index(output, s.phrases[0]))
			}
		}
	}
	return ""
}

func lineAt(text string, at int) string {
	start := strings.LastIndexByte(text[:at], '\n') + 1
	line, _, _ := strings.Cut(text[start:], "\n")
	return strings.TrimSpace(line[:min(len(line), maxMessage)])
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

// failedForLackOf names a missing dependency, if every failure that is explained comes from one.
func (r *Run) failedForLackOf(tree Checkout) string {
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
