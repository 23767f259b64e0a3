package compare

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/results"
)

// A change is the list of a comparison in which a test belongs.
type change int

// The changes, in the order in which their names get the record's room.
const (
	broken change = iota
	weakened
	lost
	redefined
	fixed
	stillFailing
	flaky
	allowedLost
	allowedRewritten
	added
	unchanged
)

// wholeCommand is the name in a list for a failure that is no test's.
const wholeCommand = "(the command)"

// maxOldFailures is the number of rewritten tests whose failure the record keeps.
const maxOldFailures = 20

// statuses has what one test did in each of the four trees. It is empty where the test is absent.
type statuses struct {
	here, base, baseTests, sideTests record.Status
	// unreached is set if the base's test files have the test, and a red base said nothing of it.
	unreached bool
	// onlyInPlace is set if this side, written out as the others were, did not give it the same status.
	onlyInPlace bool
	// needsHarness is set if it does not pass on this side under the base's harness.
	needsHarness bool
	// incomplete is set if this side's run is, as when it wrote its own snapshot. No other tree has then confirmed it.
	incomplete bool
	// sharedService is set if all the runs used one service of the host.
	sharedService bool
}

// classify judges a test that ran here.
func (s statuses) classify() change {
	switch {
	case slices.Contains([]record.Status{s.here, s.base, s.baseTests, s.sideTests}, record.CaseFlaky):
		return flaky
	case s.onlyInPlace && s.base != s.here && s.sideTests != s.here:
		return unchanged
	case s.here == record.CasePassed:
		return s.whyItPasses()
	case s.base == record.CasePassed || s.sideTests == record.CasePassed:
		return broken
	case s.base == record.CaseFailed || s.sideTests == record.CaseFailed:
		return stillFailing
	}
	return added
}

func (s statuses) whyItPasses() change {
	// The base's version of the test does not build on this side's code, or is not run there.
	oldTestIsGone := question.HasRun(s.base) && !question.HasRun(s.baseTests)
	oldTestFails := s.baseTests == record.CaseFailed || oldTestIsGone && s.base == record.CaseFailed
	unproven := s.onlyInPlace || s.needsHarness || s.incomplete || s.sharedService
	switch {
	case oldTestFails && s.sideTests == record.CasePassed:
		return weakened
	case oldTestFails || oldTestIsGone:
		return redefined
	case (s.sideTests == record.CaseFailed || s.base == record.CaseFailed) && !unproven:
		return fixed
	case question.HasRun(s.base) || s.unreached:
		return unchanged
	}
	return added
}

// lists gathers the names of each change.
type lists struct {
	options Options
	names   [unchanged + 1][]record.Masked
}

// add puts a name in its list, or in that of the allowed if a pattern matches one of its plain spellings.
func (l *lists) add(list change, name record.Masked, plain ...string) change {
	switch {
	case list == lost && matchesAny(l.options.AllowLost, plain):
		list = allowedLost
	case (list == weakened || list == redefined) && matchesAny(l.options.AllowRewritten, plain):
		list = allowedRewritten
	}
	l.names[list] = append(l.names[list], name)
	return list
}

func matchesAny(patterns []*regexp.Regexp, names []string) bool {
	return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool {
		return slices.ContainsFunc(names, pattern.MatchString)
	})
}

// compare sorts every test, and fills in a comparison's lists and counts. mask is for names that no run gave.
func (s *sides) compare(options Options, mask func(string) string) document.Comparison {
	if obstacle := s.obstacle(); obstacle != "" {
		return document.Comparison{Inconclusive: obstacle}
	}
	baseTests := cmp.Or(s.baseTests, s.here)
	names := question.NamesOf(s.here.Tests, s.base.Tests, baseTests.Tests)
	all := &lists{options: options}
	atBase := s.base.Statuses()
	withBaseTests := baseTests.byID()
	withSideTests := cmp.Or(s.sideTests, s.base).Statuses()

	var oldFailures []record.Case
	for _, test := range s.here.Tests {
		if !question.HasRun(test.Status) {
			continue
		}
		old := withBaseTests[test.ID]
		found := statuses{
			here:          test.Status,
			base:          atBase[test.ID],
			baseTests:     old.Status,
			sideTests:     withSideTests[test.ID],
			onlyInPlace:   s.onlyInPlace[test.ID],
			needsHarness:  s.needsHarness[test.ID],
			incomplete:    s.here.Result.Reason == record.Incomplete,
			sharedService: len(s.sharedPorts) > 0,
		}
		found.unreached = baseTests != s.here && !s.base.passed() && found.base == "" && question.HasRun(old.Status)
		list := all.add(found.classify(), names.Of(test), test.PlainName, names.PlainOf(test))
		if (list == weakened || list == redefined) && old.Failure != nil && len(oldFailures) < maxOldFailures {
			oldFailures = append(oldFailures, *old.Failure)
		}
	}
	for _, test := range s.lostTests() {
		all.add(lost, names.Of(test), test.PlainName, names.PlainOf(test))
	}
	for _, name := range s.neverReached() {
		all.add(lost, record.Masked(mask(name)), name)
	}
	// A harness can fail a command without failing a test, as a linter in the test script does.
	if s.harnessChanged && s.failsWithoutTest(all) {
		all.add(s.wholeCommand(), wholeCommand, wholeCommand)
	}
	comparison := recordChanges(all.names[:unchanged])
	comparison.OldFailures = oldFailures
	return comparison
}

// lostTests are those of the base that did not run here. On this side's code, the base's test files show those that a
// red base never reached.
func (s *sides) lostTests() []results.Outcome {
	here := s.here.Statuses()
	atBase := s.base.Statuses()
	isKnown := func(test results.Outcome) bool { return atBase[test.ID] != "" }
	tests := slices.Clone(s.base.Tests)
	if s.baseTests != nil && !s.base.passed() {
		tests = append(tests, slices.DeleteFunc(slices.Clone(s.baseTests.Tests), isKnown)...)
	}
	endedEarly := s.hereEndedEarly()
	tests = slices.DeleteFunc(tests, func(test results.Outcome) bool {
		unreached := endedEarly && here[test.ID] == ""
		return !question.HasRun(test.Status) || question.HasRun(here[test.ID]) || unreached
	})
	if !s.mayHideLoss() {
		return tests
	}
	withBaseTests := s.baseTests.Statuses()
	for _, test := range s.here.Tests {
		if test.Status == record.CaseSkipped && !isKnown(test) && withBaseTests[test.ID] == "" {
			tests = append(tests, test)
		}
	}
	return tests
}

// neverReached names the removed tests of which no run has said anything.
func (s *sides) neverReached() []string {
	if len(s.removed) == 0 {
		return nil
	}
	var heard strings.Builder
	for _, test := range slices.Concat(s.base.Tests, s.baseTests.Tests) {
		heard.WriteString(test.PlainName + "\n")
	}
	isHeard := func(name string) bool {
		whole := regexp.MustCompile(`(?m)(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(name, "\uFFFD")) + `(\W|$)`)
		return strings.Contains(heard.String(), name) && whole.MatchString(heard.String())
	}
	return slices.DeleteFunc(slices.Clone(s.removed[:min(len(s.removed), document.MaxCompared)]), isHeard)
}

// failsWithoutTest reports whether the command passes only with this side's test files, and no list says why.
func (s *sides) failsWithoutTest(all *lists) bool {
	for _, list := range []change{weakened, redefined, allowedRewritten, lost, allowedLost, flaky} {
		if len(all.names[list]) > 0 {
			return false
		}
	}
	return s.wholeCommand() != unchanged
}

// wholeCommand judges the command as if it were one test, but only for whether it was rewritten.
func (s *sides) wholeCommand() change {
	switch {
	case !s.here.passed() || s.baseTests == nil || s.baseTests.Result.Verdict() != record.Fail:
		return unchanged
	case s.sideTests.passed():
		return weakened
	}
	return redefined
}
