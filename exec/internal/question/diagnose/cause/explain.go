package cause

import (
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/record/document"
)

// alwaysAfter is how many runs must fail, with none that passes, before a test is said to fail always.
const alwaysAfter = 10

// A search is what is known of one test.
type search struct {
	lab     Lab
	failure Observation
	// pass is a run of all the tests in which it passed. Its Outcome is Silent while there is none.
	pass Observation
	// all counts every run, and alone those of the test by itself, in the host's time zone and at full speed.
	all, alone document.Rate
}

// Explain begins with a run in which the test failed, and with any that came before it.
func Explain(lab Lab, failure Observation, earlier ...Observation) Finding {
	s := &search{lab: lab, failure: failure}
	for _, seen := range append(earlier, failure) {
		s.note(seen)
	}
	for _, suspect := range []func() (Finding, bool){s.conditionOfFailure, s.order, s.hostsTimeZone, s.load} {
		if found, proven := suspect(); proven {
			return found
		}
	}
	if s.all.Failures == s.all.Runs {
		return Finding{Cause: document.Always, Failing: s.smallestFailing()}
	}
	return Finding{Cause: document.ByChance, Failing: s.smallestFailing()}
}

func (s *search) run(trial Trial) Observation {
	var seen Observation
	for _, seen = range s.lab.Run(trial) {
		s.note(seen)
	}
	return seen
}

func (s *search) note(seen Observation) {
	s.all = seen.Outcome.AddTo(s.all)
	isPlain := seen.TimeZone == "" && !seen.Starved
	switch {
	case isPlain && seen.Narrowed && len(seen.With) == 0:
		s.alone = seen.Outcome.AddTo(s.alone)
	case isPlain && !seen.Narrowed && seen.Outcome == Passed:
		s.pass = seen
	}
}

// smallestFailing has neither a time zone nor a starved CPU.
func (s *search) smallestFailing() Trial {
	if s.alone.Failures > 0 {
		return Trial{Narrowed: true}
	}
	return plain(s.failure.Trial)
}

func plain(trial Trial) Trial {
	trial.TimeZone = ""
	trial.Starved = false
	return trial
}

// conditionOfFailure suspects the time zone or the starved CPU under which the failure was seen.
func (s *search) conditionOfFailure() (Finding, bool) {
	failing := s.failure.Trial
	if failing.TimeZone == "" && !failing.Starved {
		return Finding{}, false
	}
	alone := Trial{Narrowed: true, Conditions: failing.Conditions}
	if !failing.Narrowed && s.failsWithin(3, alone) {
		failing = alone
	}
	if failing.Starved {
		return s.contrast(document.ByLoad, failing, plain(failing))
	}
	return s.contrast(document.ByTimeZone, failing, plain(failing))
}

func (s *search) failsWithin(runs int, trial Trial) bool {
	for range runs {
		if s.run(trial).Outcome == Failed {
			return true
		}
	}
	return false
}

// hostsTimeZone is for a test that has failed in every run so far.
func (s *search) hostsTimeZone() (Finding, bool) {
	failing := s.smallestFailing()
	for more := alwaysAfter - s.all.Runs; more > 0 && s.all.Failures == s.all.Runs; more-- {
		s.run(failing)
	}
	if s.all.Failures < s.all.Runs {
		return Finding{}, false
	}
	for _, zone := range gate.TimeZones {
		elsewhere := failing
		elsewhere.TimeZone = zone
		if s.run(elsewhere).Outcome == Passed {
			return s.contrast(document.ByTimeZone, failing, elsewhere)
		}
	}
	return Finding{}, false
}

// load asks whether a starved CPU makes a failure more frequent that also happens without one.
func (s *search) load() (Finding, bool) {
	if s.failure.Starved || s.all.Failures == s.all.Runs {
		return Finding{}, false
	}
	trial := plain(s.failure.Trial)
	if s.alone.Runs > 0 {
		trial = Trial{Narrowed: true}
	}
	starved := trial
	starved.Starved = true
	return s.contrast(document.ByLoad, starved, trial)
}
