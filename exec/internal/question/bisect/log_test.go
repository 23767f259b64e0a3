package bisect

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/exec/internal/question/bisect/culprit"
	"fornax-acquire-exec/exec/internal/question/questiontest"
	"fornax-acquire-exec/internal/record"
)

var (
	ranTests   = questiontest.RanTests
	endedWith  = questiontest.EndedWith
	endedEarly = questiontest.EndedEarly
)

const (
	badCommit = 32
	noOne     = -1
)

// A madeUpSuite gives the run at a commit. test spells a test that fails with some chance.
type madeUpSuite func(at int, test func(name string, chance float64) string) question.Summary

// blamed searches a made-up history, and returns the first bad commit or noOne.
func (suite madeUpSuite) blamed(seed uint64) int {
	random := rand.New(rand.NewPCG(seed, 0))
	test := func(name string, chance float64) string {
		if random.Float64() < chance {
			return name + ":failed "
		}
		return name + " "
	}
	runs := newRunLog(badCommit + 1)
	for range DefaultMaxRuns {
		soFar := runs.assess()
		state, next := soFar.decide(DefaultConfidence)
		if state == culprit.Found {
			return soFar.belief.Likeliest().First
		}
		if state != culprit.Searching {
			break
		}
		runs.add(next, suite(next, test), false)
	}
	return noOne
}

// from is a chance that is 0 before a commit.
func from(first, at int, chance float64) float64 {
	if at < first {
		return 0
	}
	return chance
}

func TestWhichTestsABisectionFollows(t *testing.T) {
	type spell = func(string, float64) string
	for name, c := range map[string]struct {
		want  int
		suite madeUpSuite
	}{
		"another test fails for a while": {20, func(at int, test spell) question.Summary {
			return ranTests(test("ours", from(20, at, 1)) + test("other", from(5, at, 1)-from(25, at, 1)))
		}},
		"another test always failed": {20, func(at int, test spell) question.Summary {
			return ranTests(test("ours", from(20, at, 1)) + test("other", 1))
		}},
		"a new flake beside a test that always failed": {20, func(at int, test spell) question.Summary {
			return ranTests(test("ours", from(20, at, 0.5)) + test("other", 1))
		}},
		"another test was always very flaky": {20, func(at int, test spell) question.Summary {
			return ranTests(test("ours", from(20, at, 1)) + test("other", 0.9))
		}},
		"the test came before the fault": {20, func(at int, test spell) question.Summary {
			if at < 10 {
				return ranTests("other")
			}
			return ranTests("other " + test("ours", from(20, at, 1)))
		}},
		"the test came failing": {20, func(at int, _ spell) question.Summary {
			if at < 20 {
				return ranTests("other")
			}
			return ranTests("other ours:failed")
		}},
		"the test was renamed after it broke": {noOne, func(at int, test spell) question.Summary {
			if at < 20 {
				return ranTests(test("old", from(10, at, 1)))
			}
			return ranTests("ours:failed")
		}},
		"the test was skipped when it broke": {noOne, func(at int, test spell) question.Summary {
			if at >= 15 && at < 20 {
				return ranTests("other ours:skipped")
			}
			return ranTests("other " + test("ours", from(20, at, 1)))
		}},
		"a crash kept the test from running when it broke": {noOne, func(at int, test spell) question.Summary {
			if at >= 15 && at < 20 {
				return endedEarly(ranTests("other:failed"))
			}
			return ranTests("other " + test("ours", from(20, at, 1)))
		}},
		"an old flake": {noOne, func(_ int, test spell) question.Summary { return ranTests(test("ours", 0.3)) }},
		"many rare flakes": {noOne, func(_ int, test spell) question.Summary {
			words := ""
			for i := range 200 {
				words += test(fmt.Sprint("t", i), 0.005)
			}
			return ranTests(words)
		}},
		"only exit codes": {20, func(at int, _ spell) question.Summary {
			if at < 20 {
				return endedWith(record.Passed)
			}
			return endedWith(record.CommandFailed)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const trials = 20
			var answers []int
			right := 0
			for seed := range uint64(trials) {
				answers = append(answers, c.suite.blamed(seed))
				if answers[seed] == c.want {
					right++
				}
			}
			assert.GreaterOrEqual(t, right, trials-1, answers)
		})
	}
}
