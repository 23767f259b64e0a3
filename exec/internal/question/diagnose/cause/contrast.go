package cause

import (
	"math"

	"fornax-acquire-exec/internal/record/document"
)

const (
	// significance is low since each contrast looks after every run, and a diagnosis makes several. Seven failures in
	// seven runs, against none in six, are just enough.
	significance = 0.001
	maxRounds    = 40
	// After graceRounds, the suspect must gain one failure in every roundsPerFailure, or it is given up.
	graceRounds      = 3
	roundsPerFailure = 8
)

// contrast runs two trials in turn, so that a change in the host touches both. It reports whether the first fails
// more often than the second.
func (s *search) contrast(cause document.Cause, failing, passing Trial) (Finding, bool) {
	found := Finding{Cause: cause, Failing: failing}
	rates := []*document.Rate{&found.With, &found.Without}
	for round := 1; round <= maxRounds; round++ {
		for i, seen := range s.lab.Run(failing, passing) {
			s.note(seen)
			*rates[i] = seen.Outcome.AddTo(*rates[i])
			if fisher(found.With, found.Without) <= significance {
				return found, true
			}
		}
		lead := found.With.Failures - found.Without.Failures
		if lead*roundsPerFailure < round-graceRounds && round > graceRounds {
			break
		}
	}
	return found, false
}

// fisher is Fisher's exact test, one-sided: the chance that so many of the failures would fall to a, if the two
// rates were the same.
func fisher(a, b document.Rate) float64 {
	failures := a.Failures + b.Failures
	chance := 0.0
	for ofA := a.Failures; ofA <= min(failures, a.Runs); ofA++ {
		ways := logChoose(a.Runs, ofA) + logChoose(b.Runs, failures-ofA)
		chance += math.Exp(ways - logChoose(a.Runs+b.Runs, failures))
	}
	return chance
}

func logChoose(n, k int) float64 { return logFactorial(n) - logFactorial(k) - logFactorial(n-k) }

func logFactorial(n int) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value
}
