package compare

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/exec/internal/question/questiontest"
	"fornax-acquire-exec/internal/record"
)

var (
	ranTests   = questiontest.RanTests
	endedWith  = questiontest.EndedWith
	endedEarly = questiontest.EndedEarly
)

func compared(all sides, allowLost ...*regexp.Regexp) (record.Comparison, record.Result) {
	comparison := all.compare(allowLost)
	return comparison, all.verdict(&comparison)
}

func TestEachTestIsInOneList(t *testing.T) {
	c, result := compared(sides{
		base: ranTests("same broke mended:failed stuck:failed gone:failed muted woken:skipped idle:skipped " +
			"shaky:flaky wobbly renamed p/twin q/twin"),
		here: ranTests("same broke:failed mended stuck:failed muted:skipped woken new:failed " +
			"shaky wobbly:flaky p/twin"),
	}, regexp.MustCompile("name"))
	assert.Equal(t, record.Comparison{
		Broken:       []record.Masked{"broke"},
		Fixed:        []record.Masked{"mended"},
		StillFailing: []record.Masked{"stuck"},
		Added:        []record.Masked{"new", "woken"},
		Lost:         []record.Masked{"gone", "muted", "twin (q)"},
		AllowedLost:  []record.Masked{"renamed"},
		Flaky:        []record.Masked{"shaky", "wobbly"},
		Counts: &record.ChangeCounts{
			Broken: 1, Fixed: 1, StillFailing: 1, Added: 2, Lost: 3, AllowedLost: 1, Flaky: 2,
		},
	}, c)
	assert.Equal(t, record.TestsFailed, result.Reason)
}

func TestWithThisSidesTests(t *testing.T) {
	c, result := compared(sides{
		base:    ranTests("deleted:failed weakened:failed sharpened"),
		grafted: new(ranTests("weakened sharpened:failed proof:failed idle")),
		here:    ranTests("weakened sharpened proof idle"),
	})
	assert.Equal(t, []record.Masked{"proof", "sharpened"}, c.Fixed)
	assert.Equal(t, []record.Masked{"idle"}, c.Added)
	assert.Equal(t, []record.Masked{"deleted"}, c.Lost)
	assert.Equal(t, record.TestsLost, result.Reason)

	c, result = compared(sides{base: ranTests("a"), grafted: new(endedWith(record.BuildFailed)), here: ranTests("a b")})
	assert.Empty(t, c.Fixed)
	assert.Equal(t, record.Passed, result.Reason)
	assert.Contains(t, result.Message, "do not build at the base")
}

func TestTheVerdictOfAComparison(t *testing.T) {
	unnamed := func(passed int) question.Summary {
		run := ranTests("")
		run.Counts.Passed = passed
		run.Unnamed = true
		return run
	}
	noTests := ranTests("")
	noTests.Result.Reason = record.NoTests
	for name, c := range map[string]struct {
		base, here question.Summary
		want       record.Reason
		conclusive bool
	}{
		"nothing changed":           {ranTests("a"), ranTests("a"), record.Passed, true},
		"the base has no tests":     {noTests, ranTests("a"), record.Passed, true},
		"the runner is gone":        {ranTests("a"), endedWith(record.Passed), record.TestsLost, true},
		"the base does not build":   {endedWith(record.BuildFailed), ranTests("a"), record.BaseNotRun, false},
		"the base fails untested":   {endedWith(record.CommandFailed), ranTests("a"), record.BaseNotRun, false},
		"the base timed out":        {endedWith(record.Timeout), endedWith(record.Passed), record.BaseNotRun, false},
		"a failure stays one":       {endedWith(record.BuildFailed), ranTests("a:failed"), record.TestsFailed, false},
		"this side does not build":  {ranTests("a"), endedWith(record.BuildFailed), record.BuildFailed, false},
		"only exit codes":           {endedWith(record.CommandFailed), endedWith(record.Passed), record.Passed, false},
		"only counts":               {unnamed(5), unnamed(5), record.Passed, false},
		"only counts, and fewer":    {unnamed(5), unnamed(4), record.TestsLost, false},
		"a pass that skipped ahead": {ranTests("a b"), endedEarly(ranTests("a")), record.TestsLost, true},
	} {
		comparison, result := compared(sides{base: c.base, here: c.here})
		assert.Equal(t, c.want, result.Reason, name)
		assert.Equal(t, c.conclusive, comparison.Inconclusive == "", name)
		assert.Equal(t, c.conclusive, comparison.Lost != nil, name)
	}
}

func TestATestThatWasNeverReachedIsNotLost(t *testing.T) {
	c, _ := compared(sides{base: ranTests("a b c"), here: endedEarly(ranTests("a:skipped b:failed"))})
	assert.Equal(t, []record.Masked{"a"}, c.Lost)
}

func TestLongListsAreCutAndStayExact(t *testing.T) {
	var base, here strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&base, "t%d ", i)
		fmt.Fprintf(&here, "t%d:failed ", i)
	}
	c, _ := compared(sides{base: ranTests(base.String()), here: ranTests(here.String() + "new")})
	assert.Equal(t, 3000, c.Counts.Broken)
	assert.Len(t, c.Broken, record.MaxCompared-1)
	assert.Equal(t, []record.Masked{"new"}, c.Added)
	assert.True(t, c.Truncated)
}
