package cause

import (
	"fmt"
	"hash/fnv"
	"iter"
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

const victim Test = 0

const budget = 200

// A suite is a made-up Lab, whose victim fails with a chance that depends on what ran before it.
type suite struct {
	size   int
	chance func(before []Test, conditions gate.Conditions) float64
	random *rand.Rand
	// cannotNarrow is a runner that can only shuffle.
	cannotNarrow bool
	runs, seeds  int
}

func newSuite(seed, size int, chance func([]Test, gate.Conditions) float64) *suite {
	return &suite{size: size, chance: chance, random: rand.New(rand.NewPCG(uint64(seed), 1)), seeds: 1000 * seed}
}

func (s *suite) NewSeed() record.Seed {
	s.seeds++
	return record.Seed(strconv.Itoa(s.seeds))
}

// inOrder has the victim last unless there is a seed.
func (s *suite) inOrder(trial Trial) []Test {
	tests := append(slices.Clone(trial.With), victim)
	for other := 1; other < s.size && !trial.Narrowed; other++ {
		tests = append(tests, Test(other))
	}
	place := map[Test]uint64{}
	for _, test := range tests {
		place[test] = uint64(s.size - int(test))
		if trial.Seed != "" {
			hash := fnv.New64a()
			fmt.Fprint(hash, trial.Seed, "/", test)
			place[test] = rand.New(rand.NewPCG(hash.Sum64(), 2)).Uint64()
		}
	}
	sort.Slice(tests, func(a, b int) bool { return place[tests[a]] < place[tests[b]] })
	return tests
}

func (s *suite) Run(trials ...Trial) iter.Seq2[int, Observation] {
	return func(yield func(int, Observation) bool) {
		for i, trial := range trials {
			if !yield(i, s.run(trial)) {
				return
			}
		}
	}
}

func (s *suite) run(trial Trial) Observation {
	seen := Observation{Trial: trial}
	if s.runs == budget || trial.Narrowed && s.cannotNarrow {
		return seen
	}
	s.runs++
	tests := s.inOrder(trial)
	at := slices.Index(tests, victim)
	seen.Outcome = Passed
	if s.random.Float64() < s.chance(tests[:at], trial.Conditions) {
		seen.Outcome = Failed
	}
	seen.Others = slices.Delete(tests, at, at+1)
	return seen
}

// diagnose hunts with each kind of trial in turn. runs counts those after the failure.
func (s *suite) diagnose() (found Finding, runs int) {
	var earlier []Observation
	for turn := 0; ; turn++ {
		conditions := []gate.Conditions{
			{}, {Seed: s.NewSeed()}, {Seed: s.NewSeed()}, {TimeZone: gate.TimeZones[0]}, {Starved: true},
		}
		s.runs = 0
		seen := s.run(Trial{Conditions: conditions[turn%len(conditions)]})
		if seen.Outcome == Failed {
			s.runs = 0
			return Explain(s, seen, earlier...), s.runs
		}
		if turn == 0 {
			earlier = append(earlier, seen)
		}
	}
}

func chanceIf(condition bool, then, otherwise float64) float64 {
	if condition {
		return then
	}
	return otherwise
}

func after(then, otherwise float64, tests ...Test) func([]Test, gate.Conditions) float64 {
	return func(before []Test, _ gate.Conditions) float64 {
		isMissing := func(test Test) bool { return !slices.Contains(before, test) }
		return chanceIf(!slices.ContainsFunc(tests, isMissing), then, otherwise)
	}
}

func TestOnePolluterAmongAThousandTakesAtMost25Runs(t *testing.T) {
	most := 0
	for seed := range 50 {
		polluter := Test(1 + seed*499%999)
		found, runs := newSuite(seed, 1000, after(1, 0, polluter)).diagnose()
		assert.Equal(t, []Test{polluter}, found.Polluters)
		assert.Equal(t, []Test{polluter}, found.Failing.With)
		most = max(most, runs)
	}
	t.Log("at most", most, "runs")
	assert.LessOrEqual(t, most, 25)
}

func TestChanceIsRarelyBlamedOnAnything(t *testing.T) {
	const diagnoses = 1000
	for _, rate := range []float64{0.02, 0.1, 0.3, 0.5, 0.7, 0.9} {
		blamed, unfinished, total := 0, 0, 0
		for seed := range diagnoses {
			found, runs := newSuite(seed, 30, after(rate, rate)).diagnose()
			total += runs
			if found.Cause != document.ByChance && found.Cause != document.Always {
				blamed++
			}
			if runs == budget {
				unfinished++
			}
		}
		t.Logf("at a rate of %g: %d blamed, %d unfinished, %d runs each", rate, blamed, unfinished, total/diagnoses)
		assert.Less(t, blamed, diagnoses/50, rate)
		assert.Less(t, unfinished, diagnoses/10, rate)
	}
}

func TestEachCauseIsFound(t *testing.T) {
	when := func(then, otherwise float64, holds func(gate.Conditions) bool) func([]Test, gate.Conditions) float64 {
		return func(_ []Test, c gate.Conditions) float64 { return chanceIf(holds(c), then, otherwise) }
	}
	isStarved := func(c gate.Conditions) bool { return c.Starved }
	isFarEast := func(c gate.Conditions) bool { return c.TimeZone == gate.TimeZones[0] }
	isUTC := func(c gate.Conditions) bool { return c.TimeZone == "UTC" }
	for name, c := range map[string]struct {
		chance       func([]Test, gate.Conditions) float64
		cannotNarrow bool
		want         document.Cause
		polluters    []Test
		// least is how many of 100 diagnoses must be right.
		least int
	}{
		"always":                  {after(1, 1), false, document.Always, nil, 100},
		"two polluters":           {after(1, 0, 7, 40), false, document.ByOrder, []Test{7, 40}, 100},
		"needs another":           {after(0, 1, 7), false, document.ByOrder, []Test{7}, 100},
		"a polluter, mostly":      {after(0.7, 0, 7), false, document.ByOrder, []Test{7}, 85},
		"a polluter, and a flake": {after(1, 0.05, 7), false, document.ByOrder, []Test{7}, 85},
		"no narrowing":            {after(0, 1, 7), true, document.ByOrder, nil, 95},
		"load":                    {when(1, 0, isStarved), false, document.ByLoad, nil, 100},
		"load, mostly":            {when(0.6, 0.05, isStarved), false, document.ByLoad, nil, 80},
		"a time zone":             {when(1, 0, isFarEast), false, document.ByTimeZone, nil, 100},
		"the host's time zone":    {when(0, 1, isUTC), false, document.ByTimeZone, nil, 100},
	} {
		right, wrong := 0, 0
		for seed := range 100 {
			s := newSuite(seed, 100, c.chance)
			s.cannotNarrow = c.cannotNarrow
			found, _ := s.diagnose()
			if found.Cause == c.want && slices.Equal(slices.Sorted(slices.Values(found.Polluters)), c.polluters) {
				right++
			}
			isInnocent := func(test Test) bool { return !slices.Contains(c.polluters, test) }
			if slices.ContainsFunc(found.Polluters, isInnocent) {
				wrong++
			}
		}
		t.Log(name, "was right in", right, "of 100")
		assert.GreaterOrEqual(t, right, c.least, name)
		assert.Less(t, wrong, 2, name)
	}
}

func TestFisher(t *testing.T) {
	assert.InDelta(t, 1.0/252, fisher(document.Rate{Failures: 5, Runs: 5}, document.Rate{Runs: 5}), 1e-9)
	assert.InDelta(t, 17.0/70, fisher(document.Rate{Failures: 3, Runs: 4}, document.Rate{Failures: 1, Runs: 4}), 1e-9)
	assert.InDelta(t, 1, fisher(document.Rate{}, document.Rate{}), 1e-9)
}
