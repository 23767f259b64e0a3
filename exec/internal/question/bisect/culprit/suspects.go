package culprit

import (
	"cmp"
	"slices"
)

// A Suspect is a commit that may be the first bad one. If the commits just before it seem unusable,
// no run can tell them from it, and they are suspected together.
type Suspect struct {
	First, Last   int
	Weight        float64
	Before, After Counts
}

// suspects lists them from oldest to newest. Where failures became rarer, nothing was broken.
func (b Belief) suspects() []Suspect {
	suspects := make([]Suspect, 0, len(b.line))
	for _, s := range b.spans[1:] {
		if s.rateAfter <= s.rateBefore {
			continue
		}
		for k := s.first; k <= s.last; k++ {
			if k == s.first || b.usable[k-1] > 0 {
				suspects = append(suspects, Suspect{First: k, Before: s.before, After: s.after})
			}
			latest := &suspects[len(suspects)-1]
			latest.Last = k
			latest.Weight += s.weight
		}
	}
	return suspects
}

func byWeight(a, b Suspect) int { return cmp.Compare(a.Weight, b.Weight) }

// Likeliest returns the suspect of the greatest weight, which is 0 if there is none.
func (b Belief) Likeliest() Suspect {
	suspects := b.suspects()
	if len(suspects) == 0 {
		return Suspect{}
	}
	return slices.MaxFunc(suspects, byWeight)
}

// Candidates returns, from oldest to newest, the fewest commits that hold a share of all suspects'
// weight, and the weight that they have together.
func (b Belief) Candidates(share float64) (commits []int, weight float64) {
	suspects := b.suspects()
	var total float64
	for _, suspect := range suspects {
		total += suspect.Weight
	}
	slices.SortStableFunc(suspects, byWeight)
	for _, suspect := range slices.Backward(suspects) {
		if weight >= share*total {
			break
		}
		weight += suspect.Weight
		for k := suspect.First; k <= suspect.Last; k++ {
			commits = append(commits, k)
		}
	}
	slices.Sort(commits)
	return commits, min(weight, 1)
}
