package cause

import (
	"slices"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/question/bisect/culprit"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

const (
	maxPolluters = 3
	// maxShuffles is how many orders are tried for one that gives an outcome. All miss a pair's order once in 128.
	maxShuffles = 7
	// A noisy search goes on for maxWeighedRuns, or until one test has this weight.
	maxWeighedRuns = 50
	confidence     = 0.9
)

// order suspects the other tests: of making it fail if it passes alone, and of making it pass if it does not.
func (s *search) order() (Finding, bool) {
	alone := Trial{Narrowed: true}
	first := s.run(alone).Outcome
	effect := Failed
	if first == Failed && s.run(alone).Outcome == Failed {
		effect = Passed
	}
	together, found := s.orderThatGives(effect)
	if !found {
		return Finding{}, false
	}
	if first != Silent {
		if finding, proven := s.fewestTests(together, effect); proven {
			return finding, true
		}
	}
	return s.twoOrders()
}

// orderThatGives returns a run of all the tests, with that outcome and in an order that can be had again.
func (s *search) orderThatGives(outcome Outcome) (Observation, bool) {
	known := s.failure
	if outcome == Passed {
		known = s.pass
	}
	shufflesItself := s.failure.OwnSeed != "" && s.failure.OwnSeed != s.failure.Seed
	isKnown := known.Outcome == outcome && !known.Narrowed
	if isKnown && (known.Seed != "" || !shufflesItself) {
		return known, true
	}
	for try := range maxShuffles {
		seed := s.lab.NewSeed()
		if seed == "" {
			break
		}
		if try == 0 && outcome == Failed && shufflesItself {
			seed = s.failure.OwnSeed
		}
		if seen := s.run(Trial{Conditions: gate.Conditions{Seed: seed}}); seen.Outcome == outcome {
			return seen, true
		}
	}
	return known, isKnown
}

// twoOrders is for when the tests cannot be narrowed down. It can still show that the order matters.
func (s *search) twoOrders() (Finding, bool) {
	if s.failure.Narrowed || s.pass.Outcome != Passed || s.pass.Seed == s.failure.Seed {
		return Finding{}, false
	}
	return s.contrast(document.ByOrder, plain(s.failure.Trial), s.pass.Trial)
}

// fewestTests finds the tests that give the effect, from the last of them to the first.
func (s *search) fewestTests(together Observation, effect Outcome) (Finding, bool) {
	var found []Test
	others := together.Others
	for len(found) < maxPolluters && len(others) > 0 {
		line := newPrefixes(s, others, found, together.Seed, effect)
		last := line.halve()
		if finding, proven := line.prove(last); proven {
			return finding, true
		}
		if s.happensAlone(effect) {
			break
		}
		last, settled := line.weigh()
		if !settled {
			break
		}
		if finding, proven := line.prove(last); proven {
			return finding, true
		}
		found = slices.Insert(found, 0, others[last])
		others = others[:last]
	}
	return Finding{}, false
}

// happensAlone reports whether an outcome is so frequent without the other tests that no search could tell theirs.
func (s *search) happensAlone(outcome Outcome) bool {
	times := s.alone.Failures
	if outcome == Passed {
		times = s.alone.Runs - times
	}
	return 4*times > s.alone.Runs
}

// prefixes is a search for the last test that an effect needs. That is a bisection: in the place of commit n stands
// a run with the first n of the others, and in the place of a failure the effect.
type prefixes struct {
	search *search
	others []Test
	// found are later tests that are known to be needed. Every run has them.
	found  []Test
	seed   record.Seed
	effect Outcome
	line   []culprit.Commit
}

func newPrefixes(s *search, others, found []Test, seed record.Seed, effect Outcome) *prefixes {
	line := make([]culprit.Commit, len(others)+1)
	line[0].Passes = 1
	line[len(others)].Failures = 1
	return &prefixes{search: s, others: others, found: found, seed: seed, effect: effect, line: line}
}

func (p *prefixes) trial(with []Test) Trial {
	return Trial{Narrowed: true, With: with, Conditions: gate.Conditions{Seed: p.seed}}
}

// try runs the first n, and reports whether that may have had the effect.
func (p *prefixes) try(n int) bool {
	switch p.search.run(p.trial(slices.Concat(p.others[:n], p.found))).Outcome {
	case Silent:
		p.line[n].Unusable = true
	case p.effect:
		p.line[n].Failures++
	default:
		p.line[n].Passes++
		return false
	}
	return true
}

// halve believes every run, which is quickest if none lies. It returns an index of others.
func (p *prefixes) halve() int {
	without, with := 0, len(p.others)
	for with-without > 1 {
		middle := (without + with) / 2
		if p.try(middle) {
			with = middle
		} else {
			without = middle
		}
	}
	return with - 1
}

// weigh goes on from there, and believes no single run.
func (p *prefixes) weigh() (index int, settled bool) {
	for range maxWeighedRuns {
		belief := culprit.Weigh(p.line)
		state, next := belief.Decide(confidence)
		if state != culprit.Searching {
			return belief.Likeliest().Last - 1, state == culprit.Found
		}
		p.try(next)
	}
	return 0, false
}

// prove takes one of the others, with those that were found before. It blames them if each is needed.
func (p *prefixes) prove(index int) (finding Finding, proven bool) {
	suspects := slices.Concat(p.others[index:index+1], p.found)
	for i := range suspects {
		failing, passing := p.trial(suspects), p.trial(slices.Delete(slices.Clone(suspects), i, i+1))
		if p.effect == Passed {
			failing, passing = passing, failing
		}
		finding, proven = p.search.contrast(document.ByOrder, failing, passing)
		if !proven {
			return Finding{}, false
		}
	}
	finding.Polluters = suspects
	finding.PassesAfter = p.effect == Passed
	return finding, true
}
