package compare

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A madeUp tree has one test, t.
type madeUp struct {
	fails   func(alone bool) bool
	narrows bool
}

func (m madeUp) CanNarrow(only []record.Case) bool { return m.narrows && len(only) > 0 }

func (m madeUp) Sample(_ context.Context, times int, only ...record.Case) question.Summary {
	failures := 0
	for range times {
		if m.fails(len(only) > 0) {
			failures++
		}
	}
	switch failures {
	case 0:
		return ranTests("t")
	case times:
		return ranTests("t:failed")
	}
	return ranTests("t:flaky")
}

func (m madeUp) tree() *tree { return &tree{runner: m, Summary: m.Sample(context.Background(), 1)} }

func confirmed(s *sides) (*document.ChangeCounts, record.Result) {
	s.confirm(context.Background(), agreeingRuns-1)
	c := s.compare(Options{}, nil)
	return c.Counts, s.verdict(&c, Options{})
}

func TestChanceIsSeldomCalledAChange(t *testing.T) {
	const comparisons = 30_000
	random := rand.New(rand.NewPCG(1, 2))
	for _, narrows := range []bool{true, false} {
		for _, testsChanged := range []bool{true, false} {
			coin := madeUp{fails: func(bool) bool { return random.IntN(2) == 0 }, narrows: narrows}
			wrong := 0
			for range comparisons {
				s := &sides{here: coin.tree(), base: coin.tree()}
				s.baseTests = s.here
				s.sideTests = s.base
				if testsChanged {
					s.baseTests = coin.tree()
					s.sideTests = coin.tree()
				}
				s.confirm(t.Context(), agreeingRuns-1)
				found := statuses{
					here:      s.here.Tests[0].Status,
					base:      s.base.Tests[0].Status,
					baseTests: s.baseTests.Tests[0].Status,
					sideTests: s.sideTests.Tests[0].Status,
				}
				if list := found.classify(); list == fixed || list == broken {
					wrong++
				}
			}
			t.Logf("narrows %t, tests changed %t: %d of %d", narrows, testsChanged, wrong, comparisons)
			assert.Less(t, wrong, comparisons/100)
		}
	}
}

func TestAFailureThatNeedsOtherTestsIsStillFixed(t *testing.T) {
	here := madeUp{fails: func(bool) bool { return false }, narrows: true}.tree()
	base := madeUp{fails: func(alone bool) bool { return !alone }, narrows: true}.tree()
	counts, _ := confirmed(&sides{here: here, base: base, baseTests: here, sideTests: base})
	assert.Equal(t, &document.ChangeCounts{Fixed: 1}, counts)
}

func TestAPassThatDoesNotLastIsFlaky(t *testing.T) {
	runs := 0
	here := madeUp{fails: func(bool) bool { runs++; return runs == 3 }, narrows: true}.tree()
	base := madeUp{fails: func(bool) bool { return true }, narrows: true}.tree()
	counts, result := confirmed(&sides{here: here, base: base, baseTests: here, sideTests: base})
	assert.Equal(t, &document.ChangeCounts{Flaky: 1}, counts)
	assert.Equal(t, record.FlakyTests, result.Reason)
}
