package compare

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// sides is the runs that a comparison is made from.
type sides struct {
	here, base question.Summary
	// grafted is the base with this side's tests, if it was run.
	grafted *question.Summary
}

// A change is the list of a comparison in which a test belongs.
type change int

// The changes, in the order in which their names get the record's room.
const (
	broken change = iota
	lost
	fixed
	stillFailing
	flaky
	allowedLost
	added
	unchanged
)

// classify judges a test that ran here.
func classify(here, base, grafted record.Status) change {
	withoutFix := base
	if question.HasRun(grafted) {
		withoutFix = grafted
	}
	switch {
	case !question.HasRun(withoutFix):
		return added
	case here == record.CaseFlaky || withoutFix == record.CaseFlaky || base == record.CaseFlaky:
		return flaky
	case here == record.CaseFailed && (withoutFix == record.CasePassed || base == record.CasePassed):
		return broken
	case here == record.CaseFailed:
		return stillFailing
	case withoutFix == record.CaseFailed:
		return fixed
	case !question.HasRun(base):
		return added
	}
	return unchanged
}

// baseWasRun is false as well if the base failed before any test, where this side has some.
func (s sides) baseWasRun() bool {
	failedEarly := s.base.Result.Verdict() == record.Fail && s.base.Ran() == 0
	return s.base.WasRun() && (!failedEarly || s.here.Ran() == 0)
}

// obstacle says why the tests cannot be compared, or is empty.
func (s sides) obstacle() string {
	switch {
	case !s.baseWasRun():
		return "the base could not be run: " + s.base.Result.Message
	case s.base.Counts == nil:
		return "no tests were counted at the base, where " + s.base.Result.Message
	case s.base.Unnamed || s.here.Unnamed:
		return "the runner did not name every test"
	case question.CountRan(s.here.Tests) == 0 && s.hereEndedEarly():
		return "the tests did not run on this side"
	}
	return ""
}

// hereEndedEarly reports whether a test that is missing here may just not have been reached.
func (s sides) hereEndedEarly() bool {
	failedEarly := s.here.Result.Verdict() == record.Fail && s.here.Ran() == 0
	return s.here.Result.Verdict() != record.Pass && (s.here.Partial || failedEarly || !s.here.WasRun())
}

// compare sorts every test, and fills in a comparison's lists and counts.
func (s sides) compare(allowLost []*regexp.Regexp) record.Comparison {
	if obstacle := s.obstacle(); obstacle != "" {
		return record.Comparison{Inconclusive: obstacle}
	}
	here := s.here.Statuses()
	base := s.base.Statuses()
	grafted := cmp.Or(s.grafted, &question.Summary{}).Statuses()
	names := question.NamesOf(s.here.Tests, s.base.Tests)
	var lists [unchanged + 1][]record.Masked
	for _, test := range s.here.Tests {
		if question.HasRun(test.Status) {
			list := classify(test.Status, base[test.ID], grafted[test.ID])
			lists[list] = append(lists[list], names.Of(test))
		}
	}
	endedEarly := s.hereEndedEarly()
	for _, test := range s.base.Tests {
		unreached := endedEarly && here[test.ID] == ""
		if !question.HasRun(test.Status) || question.HasRun(here[test.ID]) || unreached {
			continue
		}
		list := lost
		if matchesAny(allowLost, test.PlainName) || matchesAny(allowLost, names.PlainOf(test)) {
			list = allowedLost
		}
		lists[list] = append(lists[list], names.Of(test))
	}
	return recordChanges(lists[:unchanged])
}

func matchesAny(patterns []*regexp.Regexp, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
}

// recordChanges shares out the record's room. Every list keeps a few names, however long the others are.
func recordChanges(lists [][]record.Masked) record.Comparison {
	const leastKept = 50
	room := record.MaxCompared
	for _, names := range lists {
		room -= min(len(names), leastKept)
	}
	truncated := false
	kept := make([][]record.Masked, len(lists))
	for i, names := range lists {
		length := min(len(names), leastKept+room)
		room -= max(length-leastKept, 0)
		truncated = truncated || length < len(names)
		slices.Sort(names)
		kept[i] = append([]record.Masked{}, names[:length]...)
	}
	return record.Comparison{
		Broken:       kept[broken],
		Fixed:        kept[fixed],
		StillFailing: kept[stillFailing],
		Added:        kept[added],
		Lost:         kept[lost],
		AllowedLost:  kept[allowedLost],
		Flaky:        kept[flaky],
		Truncated:    truncated,
		Counts: &record.ChangeCounts{
			Broken:       len(lists[broken]),
			Fixed:        len(lists[fixed]),
			StillFailing: len(lists[stillFailing]),
			Added:        len(lists[added]),
			Lost:         len(lists[lost]),
			AllowedLost:  len(lists[allowedLost]),
			Flaky:        len(lists[flaky]),
		},
	}
}

// verdict is this side's own, unless that is a pass which lost tests or cannot show that it did not.
func (s sides) verdict(c *record.Comparison) record.Result {
	own := s.here.Result
	base := c.Base.Short()
	switch {
	case own.Reason != record.Passed:
	case !s.baseWasRun():
		hint := cmp.Or(s.base.Result.Hint, "if it needs ignored files, such as node_modules, name them with --carry")
		return record.Because(record.BaseNotRun, "%s, but nothing was compared, since %s could not be run: %s",
			own.Message, base, s.base.Result.Message).Try("%s; `rerun --at %s` shows its output", hint, base)
	case c.Counts == nil && s.here.Ran() < s.base.Ran():
		return record.Because(record.TestsLost, "%s, but %d ran at %s", own.Message, s.base.Ran(), base).
			Try("make the runner name every test, to see which are gone")
	case c.Counts != nil && c.Counts.Lost > 0:
		example := "^" + regexp.QuoteMeta(string(c.Lost[0])) + "$"
		return record.Because(record.TestsLost, "%s, but %s that ran at %s did not run here",
			own.Message, record.Plural(c.Counts.Lost, "test"), base).
			Try("if a test was renamed or removed on purpose, admit it with --allow-lost %s; "+
				"if the base is ahead of this branch, give their merge base", termtext.Word(example))
	}
	own.Message += fmt.Sprintf("; against %s, %s", base, s.describe(c))
	return own
}

// describe says in a few words what the comparison found.
func (s sides) describe(c *record.Comparison) string {
	if c.Counts == nil {
		return "nothing was compared: " + c.Inconclusive
	}
	var parts []string
	for _, list := range []struct {
		count int
		name  string
	}{
		{c.Counts.Broken, "broken"},
		{c.Counts.Fixed, "fixed"},
		{c.Counts.StillFailing, "still failing"},
		{c.Counts.Flaky, "flaky"},
		{c.Counts.Added, "added"},
		{c.Counts.Lost + c.Counts.AllowedLost, "lost"},
	} {
		if list.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", list.count, list.name))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no test changed") + s.caveats()
}

func (s sides) caveats() string {
	var caveats string
	if s.base.Partial {
		caveats += "; some tests were never reached at the base"
	}
	switch {
	case s.grafted == nil:
	case s.grafted.Result.Reason == record.BuildFailed:
		caveats += "; this side's tests do not build at the base, so they were not seen to fail there"
	case !s.grafted.WasRun() || s.grafted.Ran() == 0:
		caveats += "; this side's tests could not be run at the base: " + s.grafted.Result.Message
	case s.grafted.Partial:
		caveats += "; some of this side's tests do not build at the base, or were never reached there"
	}
	return caveats
}

// recorded describes a run of the base.
func recorded(s question.Summary) *record.BaseResult {
	const keptOutput = 16 << 10
	result := &record.BaseResult{Verdict: s.Result.Verdict(), Message: s.Result.Message, Tests: s.Counts}
	if s.Result.Reason != record.Passed {
		result.Reason = s.Result.Reason
	}
	result.Partial = s.Partial && s.Ran() > 0
	if s.Partial || !s.WasRun() || s.Result.Reason == record.CommandFailed {
		end := string(s.Output[max(len(s.Output)-keptOutput, 0):])
		result.Output = record.Masked(strings.ToValidUTF8(end, ""))
	}
	return result
}
