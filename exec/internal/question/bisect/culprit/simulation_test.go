package culprit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	confidence = 0.99
	maxRuns    = 200
)

// A history has commits after the good one, whose failure rate changes at firstBad.
type history struct {
	commits, firstBad int
	before, after     float64
	unusable          func(commit int) bool
}

func (h history) fails(random *rand.Rand, commit int) bool {
	if commit < h.firstBad {
		return random.Float64() < h.before
	}
	return random.Float64() < h.after
}

func (h history) search(random *rand.Rand) (Belief, State, int) {
	line := make([]Commit, h.commits+1)
	for runs := 0; ; runs++ {
		belief := Weigh(line)
		state, next := belief.Decide(confidence)
		switch {
		case state != Searching || runs == maxRuns:
			return belief, state, runs
		case h.unusable != nil && h.unusable(next):
			line[next].Unusable = true
		case h.fails(random, next):
			line[next].Failures++
		default:
			line[next].Passes++
		}
	}
}

// plain is bisection that believes each result.
func (h history) plain(random *rand.Rand) int {
	good := 0
	bad := h.commits
	for bad-good > 1 {
		middle := (good + bad) / 2
		if h.fails(random, middle) {
			bad = middle
		} else {
			good = middle
		}
	}
	return bad
}

// With -v, this prints the table in docs/commits.md.
func TestSimulation(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	const trials = 400
	for _, cell := range []struct {
		history
		leastRight, mostRuns int // in percent, and the median
	}{
		{history{commits: 64, before: 0, after: 1}, 100, 13},
		{history{commits: 64, before: 0, after: 0.5}, 100, 41},
		{history{commits: 64, before: 0, after: 0.3}, 99, 78},
		{history{commits: 64, before: 0.1, after: 1}, 99, 20},
		{history{commits: 64, before: 0.3, after: 0.3}, 98, 200},
		{history{commits: 1024, before: 0, after: 1}, 100, 18},
		{history{commits: 1024, before: 0, after: 0.5}, 100, 60},
		{history{commits: 1024, before: 0, after: 0.3}, 97, 107},
		{history{commits: 1024, before: 0.1, after: 1}, 100, 27},
	} {
		t.Run(fmt.Sprint(cell.commits, cell.before, cell.after), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			var right, wronglyBlamed, plainRight int
			var lengths []int
			for range trials {
				cell.firstBad = 1 + random.IntN(cell.commits)
				belief, state, runs := cell.search(random)
				lengths = append(lengths, runs)
				changed := cell.before != cell.after
				switch {
				case state == Found && changed && belief.Likeliest().First == cell.firstBad:
					right++
				case state == Found:
					wronglyBlamed++
				case !changed:
					right++
				}
				if changed && cell.plain(random) == cell.firstBad {
					plainRight++
				}
			}
			slices.Sort(lengths)
			percent := func(count int) float64 { return 100 * float64(count) / trials }
			t.Logf("right %.1f%%, wrongly blamed %.1f%%, median %d runs; plain bisection right %.1f%%",
				percent(right), percent(wronglyBlamed), lengths[trials/2], percent(plainRight))
			// The expected figures are of 400 trials too, so they have sampling errors of about this size.
			assert.GreaterOrEqual(t, percent(right), float64(cell.leastRight)-1.5)
			assert.LessOrEqual(t, lengths[trials/2], cell.mostRuns+2)
		})
	}
}

func TestUnusableCommitsAreSteppedAround(t *testing.T) {
	broken := func(commit int) bool { return commit >= 100 && commit < 900 }
	for _, firstBad := range []int{1, 99, 901, 1000} {
		h := history{commits: 1000, firstBad: firstBad, after: 1, unusable: broken}
		belief, state, runs := h.search(rand.New(rand.NewPCG(1, 2)))
		assert.Equal(t, Found, state)
		assert.Equal(t, firstBad, belief.Likeliest().First)
		assert.Equal(t, firstBad, belief.Likeliest().Last)
		assert.Less(t, runs, 80)
	}
}

func TestUnusableCommitsThatHideTheAnswerAreAllCandidates(t *testing.T) {
	broken := func(commit int) bool { return commit >= 20 && commit < 23 }
	h := history{commits: 64, firstBad: 21, after: 1, unusable: broken}
	belief, state, _ := h.search(rand.New(rand.NewPCG(1, 2)))
	assert.Equal(t, Hidden, state)
	candidates, weight := belief.Candidates(confidence)
	assert.Equal(t, []int{20, 21, 22, 23}, candidates)
	assert.GreaterOrEqual(t, weight, confidence)
}

func TestAUsableIslandAmongUnusableCommitsIsFound(t *testing.T) {
	broken := func(commit int) bool { return commit >= 10 && commit < 50 && commit != 16 && commit != 17 }
	h := history{commits: 64, firstBad: 17, after: 1, unusable: broken}
	belief, state, _ := h.search(rand.New(rand.NewPCG(1, 2)))
	assert.Equal(t, Found, state)
	assert.Equal(t, 17, belief.Likeliest().First)
}

func TestNoOneIsBlamed(t *testing.T) {
	for name, c := range map[string]struct {
		history
		want State
	}{
		"it never fails":  {history{commits: 64, firstBad: 9}, NotReproduced},
		"it always fails": {history{commits: 64, firstBad: 9, before: 1, after: 1}, Unchanged},
		"the good end does not build": {
			history{commits: 64, firstBad: 3, after: 1, unusable: func(commit int) bool { return commit < 5 }}, Hidden,
		},
		"one commit": {history{commits: 1, firstBad: 1, before: 1, after: 1}, Unchanged},
	} {
		_, state, runs := c.search(rand.New(rand.NewPCG(1, 2)))
		assert.Equal(t, c.want, state, name)
		assert.LessOrEqual(t, runs, 2*Patience, name)
	}
}

func TestACommitThatMadeFailuresRarerIsNotBlamed(t *testing.T) {
	line := []Commit{{Counts: Counts{Passes: 2, Failures: 58}}, {Counts: Counts{Passes: 58, Failures: 2}}}
	state, _ := Weigh(line).Decide(confidence)
	assert.NotEqual(t, Found, state)
}
