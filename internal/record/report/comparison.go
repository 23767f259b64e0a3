package report

import (
	"fmt"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// A change is one of a comparison's lists.
type change struct {
	name string
	// label is the name, short enough for a terminal's margin.
	label   string
	meaning string
	tests   []record.Masked
	// total may be more than the record has names for.
	total int
}

// changes returns a comparison's lists, the most alarming first. It has none if nothing was compared.
func changes(c *record.Comparison) []change {
	n := c.Counts
	if n == nil {
		return nil
	}
	all := []change{
		{"broken", "broken", "passed at the base, fails here", c.Broken, n.Broken},
		{"lost", "lost", "ran at the base; gone, skipped or deselected here", c.Lost, n.Lost},
		{"still failing", "unfixed", "fails on both sides", c.StillFailing, n.StillFailing},
		{"fixed", "fixed", "failed at the base, passes here", c.Fixed, n.Fixed},
		{"added", "added", "did not run at the base", c.Added, n.Added},
	}
	if n.AllowedLost > 0 {
		all = append(all, change{"allowed lost", "allowed", "admitted by `--allow-lost`", c.AllowedLost, n.AllowedLost})
	}
	if n.Flaky > 0 {
		all = append(all, change{"flaky", "unstable", "both passed and failed on one side", c.Flaky, n.Flaky})
	}
	return all
}

// baseFacts say how the command ended at the base.
func baseFacts(c *record.Comparison) []fact {
	base := c.Base.Short()
	if c.AtBase != nil {
		base += ", " + describeBase(c.AtBase)
	}
	facts := []fact{{"base", base}}
	if with := c.WithTests; with != nil && with.Result != nil {
		files := record.Plural(with.Files, "test file")
		facts = append(facts, factf("base", "with %s from here, %s", files, describeBase(with.Result)))
	}
	if c.Inconclusive != "" {
		facts = append(facts, fact{"changes", "NOT COMPARED: " + c.Inconclusive})
	}
	return facts
}

func describeBase(result *record.BaseResult) string {
	text := fmt.Sprintf("%s: %s", result.Verdict, result.Message)
	if result.Partial {
		text += " (tests that were not reached there cannot show as lost)"
	}
	return text
}

func changeCounts(c *record.Comparison) string {
	var counts []string
	for _, list := range changes(c) {
		counts = append(counts, fmt.Sprintf("%d %s", list.total, list.name))
	}
	return strings.Join(counts, ", ")
}
