package culprit

// Patience is the number of passes after which the bad commit counts as not failing. They miss a test
// that fails three times in ten less than once in a thousand searches.
const Patience = 20

// A State says how a search stands.
type State int

// The states. All but Searching end the search.
const (
	Searching State = iota
	// Found means that Belief.Likeliest is one commit, and has reached the confidence.
	Found
	// Hidden means that unusable commits stand in the way of that.
	Hidden
	// Unchanged means that the failures are as frequent at the good commit as at the bad one.
	Unchanged
	// NotReproduced means that the bad commit keeps passing, or is unusable.
	NotReproduced
)

// Decide says how the search stands and, while it goes on, which commit to run next.
// The bad commit comes first, until it has failed.
func (b Belief) Decide(confidence float64) (state State, next int) {
	bad := len(b.line) - 1
	if b.line[bad].Failures == 0 {
		if b.line[bad].Unusable || b.line[bad].Passes >= Patience {
			return NotReproduced, 0
		}
		return Searching, bad
	}
	if b.Unchanged() >= confidence {
		return Unchanged, 0
	}
	suspect := b.Likeliest()
	// If nothing before the suspect can be run, nothing can show that anything changed.
	nothingBefore := suspect.First == 1 && b.line[0].Unusable
	if nothingBefore {
		suspect.Weight += b.Unchanged()
	}
	if suspect.Weight < confidence || suspect.Before.Passes == 0 && !nothingBefore {
		return Searching, b.mostTelling()
	}
	if untried, ok := b.untriedAmong(suspect); ok {
		return Searching, untried
	}
	if nothingBefore || suspect.First < suspect.Last {
		return Hidden, 0
	}
	return Found, 0
}
