package report

import (
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A change is one of a comparison's lists.
type change struct {
	name string
	// label is the name, short enough for a terminal's margin.
	label   string
	meaning string
	tests   []record.Masked
	// total may be more than there are names for.
	total int
}

// changes returns those of a comparison's lists that are not empty, the most alarming first. They share a number of
// rows, so that a long list cannot push another off the screen.
func changes(c *document.Comparison, rows int) []change {
	if c == nil || c.Counts == nil {
		return nil
	}
	n := c.Counts
	all := []change{
		{"broken", "broken", "passed at the base, fails here", c.Broken, n.Broken},
		{"lost", "lost", "ran at the base; gone, skipped or deselected here", c.Lost, n.Lost},
		{"weakened", "weakened", "passes only because the test files changed", c.Weakened, n.Weakened},
		{"redefined", "redefined", "the code and what the test expects changed together", c.Redefined, n.Redefined},
		{"still failing", "unfixed", "fails on both sides", c.StillFailing, n.StillFailing},
		{"fixed", "fixed", "fails on the base's code, passes here", c.Fixed, n.Fixed},
		{"allowed lost", "allowed", "admitted by `--allow-lost`", c.AllowedLost, n.AllowedLost},
		{"allowed rewritten", "rewritten", "admitted by `--allow-rewritten`", c.AllowedRewritten, n.AllowedRewritten},
		{"flaky", "unstable", "both passed and failed on one side", c.Flaky, n.Flaky},
		{"added", "added", "new, and not seen to fail on the base's code", c.Added, n.Added},
	}
	all = slices.DeleteFunc(all, func(list change) bool { return list.total == 0 })
	for i, list := range all {
		share := max(rows/len(all), 1)
		all[i].tests = list.tests[:min(len(list.tests), share)]
	}
	return all
}

// comparisonFacts say how the command ended on each tree that has files of the base, and what differs.
func comparisonFacts(r *document.Record) []fact {
	c := r.Comparison
	if c == nil {
		return nil
	}
	base := c.Base.Short()
	if c.AtBase != nil {
		base += ", " + describeBase(c.AtBase)
		if c.AtBase.Partial && r.MayHideLoss() {
			base += " (tests that were not reached there may not show as lost)"
		}
	}
	facts := []fact{{"base", base}}
	if with := c.WithTests; with != nil && with.Result != nil {
		files := record.Plural(with.Files, "test file")
		ended := describeBase(with.Result)
		facts = append(facts, factf("new tests", "this side's %s, run on the base's code, %s", files, ended))
	}
	if c.WithBaseTests != nil {
		ended := describeBase(c.WithBaseTests)
		facts = append(facts, factf("old tests", "the base's, run on this side's code, %s", ended))
	}
	facts = append(facts, fileFacts(c.Files)...)
	if c.Inconclusive != "" {
		facts = append(facts, fact{"changes", "NOT COMPARED: " + c.Inconclusive})
	} else if c.Counts != nil {
		facts = append(facts, fact{"changes", changeCounts(c)})
	}
	return facts
}

func describeBase(result *document.BaseResult) string {
	return fmt.Sprintf("%s: %s", result.Verdict, result.Message)
}

func fileFacts(files *document.ChangedFiles) []fact {
	if files == nil {
		return nil
	}
	facts := []fact{{"files", Files(files)}}
	if len(files.Unchecked) > 0 {
		const layout = "%s: tests changed there, and could not be told apart from the code"
		facts = append(facts, factf("unchecked", layout, some(files.Unchecked)))
	}
	return facts
}

func changeCounts(c *document.Comparison) string {
	var counts []string
	for _, list := range changes(c, 0) {
		counts = append(counts, fmt.Sprintf("%d %s", list.total, list.name))
	}
	if counts == nil {
		return "no test changed its result"
	}
	return strings.Join(counts, ", ")
}

// An oldFailure shows what a rewritten test used to demand.
type oldFailure struct {
	fact
	why []string
}

// oldFailures has the first few of the base's tests that fail on this side's code. If the rewritten tests have no
// failure of their own, as when they no longer build, it has the end of that run's output.
func oldFailures(c *document.Comparison) []oldFailure {
	const mostTests, mostCauseLines, mostOutputLines = 3, 2, 5
	if c == nil || c.Counts == nil || c.Counts.Weakened+c.Counts.Redefined == 0 {
		return nil
	}
	var failures []oldFailure
	for _, test := range c.OldFailures[:min(len(c.OldFailures), mostTests)] {
		why := cause(test)
		failures = append(failures, oldFailure{
			fact: factf("old test", "%s fails on this code", test.Name),
			why:  why[:min(len(why), mostCauseLines)],
		})
	}
	if failures == nil && c.WithBaseTests != nil && c.WithBaseTests.Output != "" {
		failures = append(failures, oldFailure{
			fact: fact{"old tests", "on this code, their output ends:"},
			why:  lastLines(string(c.WithBaseTests.Output), mostOutputLines),
		})
	}
	return failures
}
