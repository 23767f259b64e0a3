package runner

import (
	"crypto/sha256"

	"fornax-acquire-exec/internal/record"
)

// An Identity is the same for one test in every run, checkout and commit.
type Identity [16]byte

// An Outcome is what became of one test over all the runs of a Tally.
type Outcome struct {
	ID Identity
	// Name and Suite are those of the test's record.Case.
	Name, Suite      record.Masked
	Status           record.Status
	Passes, Failures int
}

// Outcomes lists every test that has a name, in the order of their first results. If it has fewer than
// Tests().Total(), the runner gave the others only as a count.
func (t *Tally) Outcomes() []Outcome {
	outcomes := make([]Outcome, 0, len(t.named))
	for _, id := range t.named {
		h := t.histories[t.key(id)]
		sum := sha256.Sum256([]byte(id.suite + "\x00" + id.name))
		outcomes = append(outcomes, Outcome{
			ID:       Identity(sum[:]),
			Name:     t.mask(id.name),
			Suite:    t.mask(id.suite),
			Status:   status(h.passes > 0, h.failures > 0),
			Passes:   int(h.passes),
			Failures: int(h.failures),
		})
	}
	return outcomes
}
