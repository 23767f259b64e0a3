package question

import (
	"path/filepath"
	"regexp"
	"slices"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// RerunLine is the command line that runs the same command on one commit, with the same carried paths.
func (c *Commits) RerunLine(revision string) string {
	terms := c.checkout.Terms
	return commandLine(terms, "rerun", atCommit(terms, revision, c.Carried))
}

func atCommit(terms gate.Terms, revision string, carried []string) []string {
	flags := []string{"--at", revision}
	for _, path := range carried {
		typed, _ := filepath.Rel(terms.Place.Relative(), path) // both start at the checkout's top
		flags = append(flags, "--carry", typed)
	}
	return flags
}

func commandLine(terms gate.Terms, verb string, flags []string) string {
	words := slices.Concat([]string{"fornax-acquire-exec", verb, "--cwd", terms.Place.Dir}, flags)
	if terms.Request.JUnit != "" {
		words = append(words, "--junit", terms.Request.JUnit)
	}
	return termtext.Command(slices.Concat(words, []string{"--"}, terms.Request.Argv))
}

// pointToDiagnose gives a flaky result the seed of its failure, and the command line that looks for the cause.
func (s *Session) pointToDiagnose(findings Findings, subject *record.Subject) record.Result {
	result := findings.Result
	var flags []string
	if subject.Source == record.FromCommit {
		flags = atCommit(s.terms, subject.Commit.Short(), subject.Carried)
	}
	isFlaky := func(test record.Case) bool { return test.Status == record.CaseFlaky }
	if tests := findings.Tests; tests != nil && slices.ContainsFunc(tests.Cases, isFlaky) {
		first := tests.Cases[slices.IndexFunc(tests.Cases, isFlaky)]
		flags = append(flags, "--test", "^"+regexp.QuoteMeta(string(first.Name))+"$")
		if first.Seed != "" {
			result.Message += "; one that failed had the seed " + string(first.Seed)
		}
	}
	return result.Try("to find out when it fails, run:\n%s", commandLine(s.terms, "diagnose", flags))
}
