package question

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// sides is the runs that a comparison is made from.
type sides struct {
	here, base summary
	// grafted is the base with this side's tests, if it was run.
	grafted *summary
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
	if hasRun(grafted) {
		withoutFix = grafted
	}
	switch {
	case !hasRun(withoutFix):
		return added
	case here == record.CaseFlaky || withoutFix == record.CaseFlaky || base == record.CaseFlaky:
		return flaky
	case here == record.CaseFailed && (withoutFix == record.CasePassed || base == record.CasePassed):
		return broken
	case here == record.CaseFailed:
		return stillFailing
	case withoutFix == record.CaseFailed:
		return fixed
	case !hasRun(base):
		return added
	}
	return unchanged
}

// baseWasRun is false as well if the base failed before any test, where this side has some.
func (s sides) baseWasRun() bool {
	failedEarly := s.base.result.Verdict() == record.Fail && s.base.ran() == 0
	return s.base.wasRun() && (!failedEarly || s.here.ran() == 0)
}

// obstacle says why the tests cannot be compared, or is empty.
func (s sides) obstacle() string {
	switch {
	case !s.baseWasRun():
		return "the base could not be run: " + s.base.result.Message
	case s.base.counts == nil:
		return "no tests were counted at the base, where " + s.base.result.Message
	case s.base.unnamed || s.here.unnamed:
		return "the runner did not name every test"
	case countRan(s.here.tests) == 0 && s.hereEndedEarly():
		return "the tests did not run on this side"
	}
	return ""
}

// hereEndedEarly reports whether a test that is missing here may just not have been reached.
func (s sides) hereEndedEarly() bool {
	failedEarly := s.here.result.Verdict() == record.Fail && s.here.ran() == 0
	return s.here.result.Verdict() != record.Pass && (s.here.partial || failedEarly || !s.here.wasRun())
}

// compare sorts every test, and fills in a comparison's lists and counts.
func (s sides) compare(allowLost []*regexp.Regexp) record.Comparison {
	if obstacle := s.obstacle(); obstacle != "" {
		return record.Comparison{Inconclusive: obstacle}
	}
	here := s.here.statuses()
	base := s.base.statuses()
	grafted := cmp.Or(s.grafted, &summary{}).statuses()
	names := findNamesakes(s.here.tests, s.base.tests)
	var lists [unchanged + 1][]record.Masked
	for _, test := range s.here.tests {
		if hasRun(test.Status) {
			list := classify(test.Status, base[test.ID], grafted[test.ID])
			lists[list] = append(lists[list], names.name(test))
		}
	}
	endedEarly := s.hereEndedEarly()
	for _, test := range s.base.tests {
		unreached := endedEarly && here[test.ID] == ""
		if !hasRun(test.Status) || hasRun(here[test.ID]) || unreached {
			continue
		}
		list := lost
		if matchesAny(allowLost, test.Name) || matchesAny(allowLost, names.name(test)) {
			list = allowedLost
		}
		lists[list] = append(lists[list], names.name(test))
	}
	return recordChanges(lists[:unchanged])
}

func matchesAny(patterns []*regexp.Regexp, name record.Masked) bool {
	return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(string(name)) })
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
	own := s.here.result
	base := c.Base.Short()
	switch {
	case own.Reason != record.Passed:
	case !s.baseWasRun():
		hint := cmp.Or(s.base.result.Hint, "if it needs ignored files, such as node_modules, name them with --carry")
		return record.Because(record.BaseNotRun, "%s, but nothing was compared, since %s could not be run: %s",
			own.Message, base, s.base.result.Message).Try("%s; `rerun --at %s` shows its output", hint, base)
	case c.Counts == nil && s.here.ran() < s.base.ran():
		return record.Because(record.TestsLost, "%s, but %d ran at %s", own.Message, s.base.ran(), base).
			Try("make the runner name every test, to see which are gone")
	case c.Counts != nil && c.Counts.Lost > 0:
		example := "^" + regexp.QuoteMeta(string(c.Lost[0])) + "$"
		return record.Because(record.TestsLost, "%s, but %s that ran at %s did not run here",
			own.Message, record.Plural(c.Counts.Lost, "test"), base).
			Try("if a test was renamed or removed on purpose, admit it with --allow-lost %s; "+
				"if the base is ahead of this branch, give their merge base", termtext.Word(example))
	}
	own.Message += fmt.Sprintf("; against %s, %s", base, s.account(c))
	return own
}

// account says in a few words what the comparison found.
func (s sides) account(c *record.Comparison) string {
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
	if s.base.partial {
		caveats += "; some tests were never reached at the base"
	}
	switch {
	case s.grafted == nil:
	case s.grafted.result.Reason == record.BuildFailed:
		caveats += "; this side's tests do not build at the base, so they were not seen to fail there"
	case !s.grafted.wasRun() || s.grafted.ran() == 0:
		caveats += "; this side's tests could not be run at the base: " + s.grafted.result.Message
	case s.grafted.partial:
		caveats += "; some of this side's tests do not build at the base, or were never reached there"
	}
	return caveats
}
