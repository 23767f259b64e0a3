package question

import (
	"slices"

	"fornax-acquire-exec/internal/culprit"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

// maxSuspects bounds the tests that a bisection follows, and so what it remembers of each run.
const maxSuspects = 1000

// A trail is every run of a bisection so far. Which tests matter becomes clear only as it goes on, so
// the runs are judged afresh each time that it is read.
type trail struct {
	// bad is the last place in the line of commits. The good commit's is 0.
	bad  int
	runs []footprint
	// suspects are the tests that have failed at the bad commit.
	suspects []results.Outcome
	// atBad has every test that the bad commit has.
	atBad map[results.Identity]bool
	names namesakes
}

// A footprint is what is remembered of one run.
type footprint struct {
	at     int
	result record.Result
	// statuses has the tests that were suspects by then, and those that failed.
	statuses map[results.Identity]record.Status
	// skip is true if the command itself said that the commit cannot be judged.
	skip bool
	// whole is true if tests ran and none was left unreached, so that one without a status did not fail.
	whole bool
	// namedFailure is true if a test failed, and strangeFailure if it is one that the bad commit lacks.
	namedFailure, strangeFailure bool
	unnamed                      bool
}

func newTrail(commits int) trail {
	return trail{bad: commits - 1, atBad: map[results.Identity]bool{}}
}

func hasFailed(status record.Status) bool {
	return status == record.CaseFailed || status == record.CaseFlaky
}

func (t *trail) add(at int, run summary, skip bool) {
	isSuspect := make(map[results.Identity]bool, len(t.suspects))
	for _, test := range t.suspects {
		isSuspect[test.ID] = true
	}
	left := footprint{
		at:       at,
		result:   run.result,
		statuses: map[results.Identity]record.Status{},
		skip:     skip,
		whole:    run.wasRun() && !run.partial && run.ran() > 0,
		unnamed:  run.unnamed,
	}
	for _, test := range run.tests {
		failed := hasFailed(test.Status)
		if at == t.bad {
			t.atBad[test.ID] = true
		}
		if at == t.bad && failed && !isSuspect[test.ID] && len(t.suspects) < maxSuspects {
			t.suspects = append(t.suspects, test)
			isSuspect[test.ID] = true
		}
		if isSuspect[test.ID] || failed && len(left.statuses) < maxSuspects {
			left.statuses[test.ID] = test.Status
		}
		left.namedFailure = left.namedFailure || failed
		left.strangeFailure = left.strangeFailure || failed && !t.atBad[test.ID]
	}
	if at == t.bad {
		t.names = findNamesakes(run.tests)
	}
	t.runs = append(t.runs, left)
}

// followed leaves out the suspects that fail about as often at the good commit, unless that is all of them.
func (t *trail) followed() []results.Outcome {
	fresh := slices.DeleteFunc(slices.Clone(t.suspects), func(test results.Outcome) bool {
		return 2*t.failureRate(test.ID, 0) >= t.failureRate(test.ID, t.bad)
	})
	if len(fresh) == 0 {
		return t.suspects
	}
	return fresh
}

func (t *trail) failureRate(test results.Identity, at int) float64 {
	var runs, failures float64
	for _, run := range t.runs {
		if run.at != at {
			continue
		}
		runs++
		if hasFailed(run.statuses[test]) {
			failures++
		}
	}
	return failures / max(runs, 1)
}

// A sign is what one run says about its commit.
type sign string

const (
	signPassed sign = "passed"
	// signAbsent counts as a pass: a test cannot fail where it does not exist.
	signAbsent  sign = "does not have the tests"
	signFailed  sign = "failed"
	signNothing sign = "is no evidence"
)

// judge looks only at the followed tests or, if there are none, at how the command ended.
func (run footprint) judge(followed []results.Outcome) sign {
	if run.skip {
		return signNothing
	}
	if len(followed) == 0 {
		return run.judgeEnding()
	}
	seen := map[record.Status]bool{}
	for _, test := range followed {
		seen[run.statuses[test.ID]] = true
	}
	switch {
	case seen[record.CaseFailed] || seen[record.CaseFlaky]:
		return signFailed
	case seen[""] && !run.whole:
		return signNothing
	case seen[record.CasePassed] || run.unnamed:
		return signPassed
	case seen[record.CaseSkipped] || run.strangeFailure: // the stranger may be one of them, by an older name
		return signNothing
	}
	return signAbsent
}

func (run footprint) judgeEnding() sign {
	switch run.result.Reason {
	case record.Passed:
		return signPassed
	case record.CommandFailed, record.TestsFailed, record.FlakyTests:
		if !run.namedFailure { // else the command failed for another cause than at the bad commit
			return signFailed
		}
	}
	return signNothing
}

// A reading is what a trail adds up to.
type reading struct {
	followed []results.Outcome
	commits  []culprit.Commit
	// remarks is about the commits that have been run.
	remarks map[int]remark
	belief  culprit.Belief
	latest  sign
	// othersExist is true if the bad commit has tests that have not failed there yet.
	othersExist bool
}

// A remark is what a commit's counts leave out.
type remark struct {
	skipped int
	// why explains the latest run that was skipped.
	why    record.Result
	absent bool
}

func (t *trail) read() reading {
	r := reading{
		followed:    t.followed(),
		commits:     make([]culprit.Commit, t.bad+1),
		remarks:     map[int]remark{},
		othersExist: len(t.atBad) > len(t.suspects),
	}
	// Tests are followed because they failed at the bad commit, so among many rare flakes it would
	// always look worst. After its first failure, only a test that has failed there before counts.
	failedBefore := map[results.Identity]bool{}
	for _, run := range t.runs {
		r.latest = run.judge(r.followed)
		if run.at == t.bad && r.latest == signFailed && !run.confirms(r.followed, failedBefore) {
			r.latest = signPassed
		}
		r.count(run)
	}
	r.belief = culprit.Weigh(r.commits)
	return r
}

// confirms reports whether a failure is the first or repeats an earlier one, and adds it to those.
func (run footprint) confirms(followed []results.Outcome, failedBefore map[results.Identity]bool) bool {
	confirms := len(failedBefore) == 0
	for _, test := range followed {
		if hasFailed(run.statuses[test.ID]) {
			confirms = confirms || failedBefore[test.ID]
			failedBefore[test.ID] = true
		}
	}
	return confirms
}

func (r *reading) count(run footprint) {
	commit := &r.commits[run.at]
	noted := r.remarks[run.at]
	switch r.latest {
	case signFailed:
		commit.Failures++
	case signPassed, signAbsent:
		commit.Passes++
		noted.absent = r.latest == signAbsent
	case signNothing:
		noted.skipped++
		noted.why = run.whySkipped()
	}
	commit.Unusable = noted.skipped > commit.Runs()
	r.remarks[run.at] = noted
}

func (run footprint) whySkipped() record.Result {
	if run.whole && !run.skip {
		return record.Because(record.NoTests, "what fails at the bad commit was not run (%s)", run.result.Message)
	}
	return run.result
}

// decide does not settle for "it always failed" until a new, flaky failure has had its chance to show.
func (r reading) decide(confidence float64) (culprit.State, int) {
	bad := len(r.commits) - 1
	state, next := r.belief.Decide(confidence)
	runsAtBad := r.commits[bad].Runs() + r.remarks[bad].skipped
	if state == culprit.Unchanged && r.othersExist && runsAtBad < culprit.Patience {
		return culprit.Searching, bad
	}
	return state, next
}
