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
	"fornax-acquire-exec/internal/record/document"
)

var (
	ranTests   = questiontest.RanTests
	endedWith  = questiontest.EndedWith
	endedEarly = questiontest.EndedEarly
)

// runs are what each tree came to. Without baseTests and sideTests, no test file changed.
type runs struct {
	here, base           question.Summary
	baseTests, sideTests *question.Summary
	harnessChanged       bool
	removed              []string
}

func (r runs) sides() *sides {
	s := &sides{here: &tree{Summary: r.here}, base: &tree{Summary: r.base}}
	s.harnessChanged = r.harnessChanged
	s.removed = r.removed
	s.baseTests = s.here
	s.sideTests = s.base
	if r.baseTests != nil {
		s.baseTests = &tree{Summary: *r.baseTests}
		s.sideTests = &tree{Summary: *r.sideTests}
	}
	return s
}

func (r runs) compared(options Options) (document.Comparison, record.Result) {
	s := r.sides()
	comparison := s.compare(options, func(name string) string { return name })
	return comparison, s.verdict(&comparison, options)
}

func patterns(text string) []*regexp.Regexp { return []*regexp.Regexp{regexp.MustCompile(text)} }

func TestEachTestIsInOneList(t *testing.T) {
	c, result := runs{
		base: ranTests("same broke mended:failed stuck:failed gone:failed muted woken:skipped idle:skipped " +
			"shaky:flaky wobbly renamed p/twin q/twin"),
		here: ranTests("same broke:failed mended stuck:failed muted:skipped woken new:failed " +
			"shaky wobbly:flaky p/twin"),
	}.compared(Options{AllowLost: patterns("name")})
	assert.Equal(t, document.Comparison{
		Broken:       []record.Masked{"broke"},
		Fixed:        []record.Masked{"mended"},
		StillFailing: []record.Masked{"stuck"},
		Added:        []record.Masked{"new", "woken"},
		Lost:         []record.Masked{"gone", "muted", "twin (q)"},
		AllowedLost:  []record.Masked{"renamed"},
		Flaky:        []record.Masked{"shaky", "wobbly"},

		Weakened:         []record.Masked{},
		Redefined:        []record.Masked{},
		AllowedRewritten: []record.Masked{},
		Counts: &document.ChangeCounts{
			Broken: 1, Fixed: 1, StillFailing: 1, Added: 2, Lost: 3, AllowedLost: 1, Flaky: 2,
		},
	}, c)
	assert.Equal(t, record.TestsFailed, result.Reason)
}

func TestWhyATestPasses(t *testing.T) {
	all := runs{
		base:      ranTests("deleted:failed gutted:failed muffled moved sharpened cured:failed"),
		baseTests: new(ranTests("deleted:failed gutted:failed muffled:failed moved:failed sharpened cured")),
		sideTests: new(ranTests("gutted muffled moved:failed sharpened:failed cured proof:failed idle")),
		here:      ranTests("gutted muffled moved sharpened cured proof idle"),
	}
	c, result := all.compared(Options{})
	assert.Equal(t, []record.Masked{"cured", "proof", "sharpened"}, c.Fixed)
	assert.Equal(t, []record.Masked{"gutted", "muffled"}, c.Weakened)
	assert.Equal(t, []record.Masked{"moved"}, c.Redefined)
	assert.Equal(t, []record.Masked{"idle"}, c.Added)
	assert.Equal(t, []record.Masked{"deleted"}, c.Lost)
	assert.Equal(t, record.TestsLost, result.Reason)

	options := Options{AllowLost: patterns("deleted")}
	_, result = all.compared(options)
	assert.Equal(t, record.TestsWeakened, result.Reason)

	options.AllowRewritten = patterns("gutted|muffled")
	c, result = all.compared(options)
	assert.Equal(t, []record.Masked{"gutted", "muffled"}, c.AllowedRewritten)
	assert.Equal(t, record.Passed, result.Reason)
	assert.Contains(t, result.Message, "1 redefined (moved)")

	options.RedefinedNeedsPerson = true
	_, result = all.compared(options)
	assert.Equal(t, record.TestsRedefined, result.Reason)
}

func TestTestsThatDoNotBuildProveNothing(t *testing.T) {
	unbuilt := new(endedWith(record.BuildFailed))
	c, result := runs{base: ranTests("a"), baseTests: new(ranTests("a")), sideTests: unbuilt, here: ranTests("a b")}.
		compared(Options{})
	assert.Empty(t, c.Fixed)
	assert.Equal(t, record.Passed, result.Reason)
	assert.Contains(t, result.Message, "do not build at the base")

	// A change can break the build of the old tests, so that nobody sees them fail.
	c, result = runs{base: ranTests("a:failed b"), baseTests: unbuilt, sideTests: unbuilt, here: ranTests("a b")}.
		compared(Options{RedefinedNeedsPerson: true})
	assert.Empty(t, c.Fixed)
	assert.Equal(t, []record.Masked{"a", "b"}, c.Redefined)
	assert.Contains(t, result.Message, "no longer build")
}

func TestOldTestsThatCannotBeRunAreNoPass(t *testing.T) {
	hung := endedWith(record.Timeout)
	hung.CutShort = true
	_, result := runs{base: ranTests("a"), baseTests: &hung, sideTests: new(ranTests("a")), here: ranTests("a")}.
		compared(Options{})
	assert.Equal(t, record.BaseNotRun, result.Reason)
}

func TestARedBaseHidesNoLoss(t *testing.T) {
	c, _ := runs{
		base:      ranTests("first:failed"),
		baseTests: new(ranTests("first kept second:failed")),
		sideTests: new(ranTests("first:failed")),
		here:      ranTests("first kept"),
	}.compared(Options{})
	assert.Equal(t, &document.ChangeCounts{Fixed: 1, Lost: 1}, c.Counts)

	// Here the base's tests stop early on both sides' code.
	c, _ = runs{
		base:      ranTests("first:failed"),
		baseTests: new(ranTests("first:failed")),
		sideTests: new(ranTests("first:failed")),
		here:      ranTests("first muted:skipped"),
		removed:   []string{"fir", "first"},
	}.compared(Options{})
	assert.Equal(t, []record.Masked{"fir", "muted"}, c.Lost)
}

func TestACommandThatOnlyANewHarnessPasses(t *testing.T) {
	failedLint := ranTests("a")
	failedLint.Result.Reason = record.CommandFailed
	all := runs{base: ranTests("a"), baseTests: &failedLint, sideTests: new(ranTests("a")), here: ranTests("a")}
	_, result := all.compared(Options{})
	assert.Equal(t, record.Passed, result.Reason, "old tests need not cover new code")
	all.harnessChanged = true
	c, result := all.compared(Options{})
	assert.Equal(t, record.TestsWeakened, result.Reason)
	assert.Equal(t, []record.Masked{wholeCommand}, c.Weakened)

	failed, passed := endedWith(record.CommandFailed), endedWith(record.Passed)
	_, result = runs{base: failed, baseTests: &failed, sideTests: &passed, here: passed}.compared(Options{})
	assert.Equal(t, record.TestsWeakened, result.Reason, "by exit codes alone")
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
		comparison, result := runs{base: c.base, here: c.here}.compared(Options{})
		assert.Equal(t, c.want, result.Reason, name)
		assert.Equal(t, c.conclusive, comparison.Inconclusive == "", name)
		assert.Equal(t, c.conclusive, comparison.Lost != nil, name)
	}
}

func TestATestThatWasNeverReachedIsNotLost(t *testing.T) {
	c, _ := runs{base: ranTests("a b c"), here: endedEarly(ranTests("a:skipped b:failed"))}.compared(Options{})
	assert.Equal(t, []record.Masked{"a"}, c.Lost)
}

func TestLongListsAreCutAndStayExact(t *testing.T) {
	var base, here strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&base, "t%d ", i)
		fmt.Fprintf(&here, "t%d:failed ", i)
	}
	c, _ := runs{base: ranTests(base.String()), here: ranTests(here.String() + "new")}.compared(Options{})
	assert.Equal(t, 3000, c.Counts.Broken)
	assert.Len(t, c.Broken, document.MaxCompared-1)
	assert.Equal(t, []record.Masked{"new"}, c.Added)
	assert.True(t, c.Truncated)
}
