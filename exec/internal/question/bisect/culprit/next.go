package culprit

import "math"

// mostTelling returns the usable commit whose result would tell most: the entropy of the result, less
// what would remain of it if the right hypothesis were known.
func (b Belief) mostTelling() int {
	// A run at a commit fails at the rate "after" for the hypotheses up to it, and "before" for the others.
	var failure, noise float64
	for _, s := range b.spans[1:] {
		failure += s.size() * s.weight * s.rateBefore
		noise += s.size() * s.weight * entropy(s.rateBefore)
	}
	best := len(b.line) - 1
	bestWorth := math.Inf(-1)
	for _, s := range b.spans {
		failureStep := s.weight * (s.rateAfter - s.rateBefore)
		noiseStep := s.weight * (entropy(s.rateAfter) - entropy(s.rateBefore))
		for k := s.first; k <= s.last; k++ {
			failure += failureStep
			noise += noiseStep
			worth := b.usable[k] * (entropy(failure) - noise)
			if b.usable[k] > 0 && worth > bestWorth {
				best = k
				bestWorth = worth
			}
		}
	}
	return best
}

func entropy(chance float64) float64 {
	if chance <= 0 || chance >= 1 {
		return 0
	}
	return -chance*math.Log(chance) - (1-chance)*math.Log(1-chance)
}

// chancesOfUse guesses how likely a run at each commit is to be evidence. Builds stay broken for a
// while, so the guess runs in a straight line between the nearest commits that have been tried.
func chancesOfUse(line []Commit) []float64 {
	chances := make([]float64, len(line))
	previous := 0
	for k, commit := range line {
		isEnd := k == 0 || k == len(line)-1
		if !isEnd && !commit.Unusable && commit.Runs() == 0 {
			continue
		}
		if !commit.Unusable {
			chances[k] = 1
		}
		slope := (chances[k] - chances[previous]) / float64(max(k-previous, 1))
		for between := previous + 1; between < k; between++ {
			chances[between] = chances[previous] + slope*float64(between-previous)
		}
		previous = k
	}
	return chances
}

// untriedAmong returns the commit, of those that seem unusable in a suspect, that lies farthest from
// any that was tried. It returns false once all have been.
func (b Belief) untriedAmong(suspect Suspect) (int, bool) {
	var middle, longest, length int
	for k := suspect.First; k < suspect.Last; k++ {
		length++
		if b.line[k].Unusable {
			length = 0
		}
		if length > longest {
			longest = length
			middle = k - length/2
		}
	}
	return middle, longest > 0
}
