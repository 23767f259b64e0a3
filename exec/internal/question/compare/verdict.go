package compare

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/report"
	"fornax-acquire-exec/internal/termtext"
)

// A message names a few tests, and fewer if their names are long.
const (
	namesInMessage     = 3
	nameBytesInMessage = 80
)

// verdict is this side's own, unless that is a pass which the comparison does not bear out.
func (s *sides) verdict(c *document.Comparison, options Options) record.Result {
	own := s.ownResult()
	if own.Reason == record.Passed {
		if objection, found := s.objection(c, options); found {
			objection.Message = own.Message + ", but " + objection.Message + sorting(c)
			return objection
		}
	}
	own.Message += fmt.Sprintf("; against %s, %s%s", c.Base.Short(), s.describe(c), sorting(c))
	return own
}

// ownResult is that of this side's first run, or flaky if running its tests again has contradicted that.
func (s *sides) ownResult() record.Result {
	counts := map[record.Status]int{}
	for _, test := range s.here.Tests {
		counts[test.Status]++
	}
	reason := s.here.Result.Reason
	testsDecided := reason == record.Passed || reason == record.TestsFailed && !s.here.Partial && !s.here.Unnamed
	if !testsDecided || counts[record.CaseFlaky] == 0 || counts[record.CaseFailed] > 0 {
		return s.here.Result
	}
	return record.Because(record.FlakyTests, "%d of %s both passed and failed on this side",
		counts[record.CaseFlaky], record.Plural(len(s.here.Tests), "test"))
}

// objection is the first reason not to believe this side's pass.
func (s *sides) objection(c *document.Comparison, options Options) (record.Result, bool) {
	base := c.Base.Short()
	weakenedTests, redefinedTests := s.rewritten(c, options)
	switch {
	case !s.baseWasRun():
		hint := cmp.Or(s.base.Result.Hint, "if it needs ignored files, such as node_modules, name them with --carry")
		return record.Because(record.BaseNotRun, "nothing was compared, since %s could not be run: %s",
			base, s.base.Result.Message).Try("%s\nfor its output, run:\n%s", hint, s.rerunBase), true
	case s.baseTests.CutShort:
		return record.Because(record.BaseNotRun, "the test files of %s could not be run on this side's code: %s",
			base, s.baseTests.Result.Message).Try("comparison.with_base_tests in the record has the output"), true
	case c.Counts == nil && s.here.Ran() < s.mostAtBase():
		return record.Because(record.TestsLost, "%d ran at %s", s.mostAtBase(), base).
			Try("make the runner name every test, to see which are gone"), true
	case len(c.Lost) > 0:
		return record.Because(record.TestsLost, "%s that ran at %s did not run here",
			record.Plural(c.Counts.Lost, "test"), base).
			Try("if a test was renamed or removed on purpose, admit it with --allow-lost %s; "+
				"if the base is ahead of this branch, use `review`", exactly(c.Lost[0])), true
	case weakenedTests.count > 0:
		return record.Because(record.TestsWeakened, "%s would fail without the change to the test files: %s",
			record.Plural(weakenedTests.count, "test"), weakenedTests).
			Try("read that change; if it is right, admit it with --allow-rewritten %s", weakenedTests.pattern()), true
	case redefinedTests.count > 0 && options.RedefinedNeedsPerson:
		message := fmt.Sprintf("it changes what %s pinned at %s: %s",
			record.Plural(redefinedTests.count, "test"), base, redefinedTests)
		if s.baseTests.Partial && len(c.OldFailures) == 0 {
			message = fmt.Sprintf("the tests of %s no longer build or run on this code: %s", base, redefinedTests)
		}
		return record.Because(record.TestsRedefined, "%s", message).
			Try("if the new behaviour is meant, admit it with --allow-rewritten %s", redefinedTests.pattern()), true
	}
	return record.Result{}, false
}

// mostAtBase counts the base's tests, of which a red base may not have reached all.
func (s *sides) mostAtBase() int {
	if s.base.passed() {
		return s.base.Ran()
	}
	return max(s.base.Ran(), s.baseTests.Ran())
}

// rewritten returns the weakened and the redefined tests. If tests could not be compared, the command stands for them.
func (s *sides) rewritten(c *document.Comparison, options Options) (weakenedTests, redefinedTests named) {
	if c.Counts != nil {
		return named{c.Weakened, c.Counts.Weakened}, named{c.Redefined, c.Counts.Redefined}
	}
	all := &lists{options: options}
	all.add(s.wholeCommand(), wholeCommand, wholeCommand)
	return named{all.names[weakened], len(all.names[weakened])}, named{all.names[redefined], len(all.names[redefined])}
}

// named is a list of tests that may have been cut, with its whole length.
type named struct {
	names []record.Masked
	count int
}

func (n named) few() []record.Masked {
	size := 0
	for i, name := range n.names {
		size += len(name)
		if i == namesInMessage || i > 0 && size > nameBytesInMessage {
			return n.names[:i]
		}
	}
	return n.names
}

func (n named) String() string {
	var words []string
	for _, name := range n.few() {
		words = append(words, termtext.Word(string(name)))
	}
	text := strings.Join(words, ", ")
	if more := n.count - len(words); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// pattern is a word that admits the first few.
func (n named) pattern() string { return exactly(n.few()...) }

func exactly(names ...record.Masked) string {
	var alternatives []string
	for _, name := range names {
		alternatives = append(alternatives, "^"+regexp.QuoteMeta(string(name))+"$")
	}
	return termtext.Word(strings.Join(alternatives, "|"))
}

// describe says in a few words what the comparison found.
func (s *sides) describe(c *document.Comparison) string {
	if c.Counts == nil {
		text := "nothing was compared: " + c.Inconclusive
		if s.wholeCommand() != unchanged {
			text += "; the command fails with the base's test files"
		}
		return text
	}
	parts := []string{
		counted(c.Counts.Broken, "broken"),
		counted(c.Counts.Fixed, "fixed"),
		counted(c.Counts.Weakened, fmt.Sprintf("weakened (%s)", named{c.Weakened, c.Counts.Weakened})),
		counted(c.Counts.Redefined, fmt.Sprintf("redefined (%s)", named{c.Redefined, c.Counts.Redefined})),
		counted(c.Counts.AllowedRewritten, "rewritten and admitted"),
		counted(c.Counts.StillFailing, "still failing"),
		counted(c.Counts.Flaky, "flaky"),
		counted(c.Counts.Added, "added"),
		counted(c.Counts.Lost+c.Counts.AllowedLost, "lost"),
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return cmp.Or(strings.Join(parts, ", "), "no test changed") + s.caveats() + s.footing()
}

func counted(count int, what string) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("%d %s", count, what)
}

func (s *sides) caveats() string {
	var caveats string
	if count := len(s.needsHarness); count > 0 {
		caveats += fmt.Sprintf("; %s would be fixed, but not under the base's harness", record.Plural(count, "test"))
	}
	if len(s.sharedPorts) > 0 {
		caveats += "; no test can be called fixed, since both sides used one service through host_ports"
	}
	if s.base.Partial {
		caveats += "; some tests were never reached at the base"
	}
	switch {
	case s.sideTests == nil || s.sideTests == s.base || s.sideTests == s.here:
	case s.sideTests.Result.Reason == record.BuildFailed:
		caveats += "; this side's tests do not build at the base, so they were not seen to fail there"
	case !s.sideTests.WasRun() || s.sideTests.Ran() == 0:
		caveats += "; this side's tests could not be run at the base: " + s.sideTests.Result.Message
	case s.sideTests.Partial:
		caveats += "; some of this side's tests do not build at the base, or were never reached there"
	}
	return caveats
}

func (s *sides) footing() string {
	if len(s.onlyInPlace) == 0 {
		return ""
	}
	text := fmt.Sprintf("; for %s, the working tree gives another result than its files alone",
		record.Plural(len(s.onlyInPlace), "test"))
	if len(s.ignored) == 0 {
		return text
	}
	return fmt.Sprintf("%s: it has ignored files such as %s, which --carry gives to the other runs",
		text, termtext.Word(s.ignored[0]))
}

// sorting tells of the changed files when that alone says much: no code changed, or the harness did.
func sorting(c *document.Comparison) string {
	if c.Files == nil || len(c.Files.Harness) == 0 && (len(c.Files.Code) > 0 || len(c.Files.Tests) == 0) {
		return ""
	}
	return "; " + report.Files(c.Files)
}
