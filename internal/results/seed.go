package results

import (
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
)

// goSeedLine starts what each test binary of a shuffled go test prints first.
const goSeedLine = "-test.shuffle "

// shuffleSeed matches how RSpec and jasmine, jest, vitest, minitest and pytest's plugins tell their seed.
var shuffleSeed = lazy.Regexp(
	`(?m)(?:Randomized with seed |^Seed: +|Running tests with seed "|^Run options: .*--seed |` +
		`--randomly-seed=|--random-order-seed=)(-?\d+)`)

// noteSeed gives the run's seed to each failure that has none of its own.
func (r *Run) noteSeed(output record.Masked) {
	if r.counts.Failed+r.counts.Flaky == 0 {
		return
	}
	match := shuffleSeed().FindStringSubmatch(uncoloured(string(output)))
	if match == nil {
		return
	}
	for _, h := range r.order {
		if h.failure != nil && h.failure.seed == "" {
			h.failure.seed = r.seed(match[1])
		}
	}
}

// seed is empty unless the text is a number, and no secret.
func (r *Run) seed(text string) record.Seed {
	if seed := record.Seed(r.mask(text)); seed.Valid() {
		return seed
	}
	return ""
}
