package bisect

import (
	"slices"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/exec/internal/question/bisect/culprit"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

// maxSuspects bounds the tests that a bisection follows, and so what it remembers of each run.
const maxSuspects = 1000

// A runLog is every run of a bisection so far. Which tests matter becomes clear only as it goes on, so
// the runs are judged afresh each time that it is read.
type runLog struct {
	// bad is the last place in the line of commits. The good commit's is 0.
	bad  int
	runs []observation
	// suspects are the tests that have failed at the bad commit.
	suspects []results.Outcome
	// atBad has every test that the bad commit has.
	atBad map[results.Identity]bool
	// known has those tests as its first run named them.
	known []results.Outcome
	names question.Names
}

// An observation is what is remembered of one run.
type observation struct {
	at     int
	result record.Result
	// statuses has the tests that were suspects by then, and those that failed.
	statuses map[results.Identity]record.Status
	// narrowed is true of a run that had only the followed tests.
	narrowed bool
	// skip is true if the command itself said that the commit cannot be judged.
	skip bool
	// whole is true if tests ran and none was left unreached, so that one without a status did not fail.
	whole bool
	// namedFailure is true if a test failed, and unknownFailure if it is one that the bad commit lacks.
	namedFailure, unknownFailure bool
	unnamed                      bool
}

func newRunLog(commits int) runLog {
	return runLog{bad: commits - 1, atBad: map[results.Identity]bool{}}
}

func hasFailed(status record.Status) bool {
	return status == record.CaseFailed || status == record.CaseFlaky
}

func (t *runLog) add(at int, run question.Summary, skip bool) {
	isSuspect := make(map[results.Identity]bool, len(t.suspects))
	for _, test := range t.suspects {
		isSuspect[test.ID] = true
	}
	observed := observation{
		at:       at,
		result:   run.Result,
		statuses: map[results.Identity]record.Status{},
		skip:     skip,
		whole:    run.WasRun() && !run.Partial && run.Ran() > 0,
		unnamed:  run.Unnamed,
	}
	if at == t.bad && len(t.known) == 0 {
		t.known = run.Tests
	}
	for _, test := range results.Align(t.known, run.Tests) {
		failed := hasFailed(test.Status)
		if at == t.bad {
			t.atBad[test.ID] = true
		}
		if at == t.bad && failed && !isSuspect[test.ID] && len(t.suspects) < maxSuspects {
			t.suspects = append(t.suspects, test)
			isSuspect[test.ID] = true
		}
		if isSuspect[test.ID] || failed && len(observed.statuses) < maxSuspects {
			observed.statuses[test.ID] = test.Status
		}
		observed.namedFailure = observed.namedFailure || failed
		observed.unknownFailure = observed.unknownFailure || failed && !t.atBad[test.ID]
	}
	if at == t.bad {
		t.names = question.NamesOf(run.Tests)
	}
	t.runs = append(t.runs, observed)
}

// addNarrowed adds a run of only the suspects, and reports whether it did. It does not if one of them has no result.
func (t *runLog) addNarrowed(at int, run question.Summary) bool {
	observed := observation{at: at, result: run.Result, narrowed: true, statuses: map[results.Identity]record.Status{}}
	for _, test := range results.Align(t.known, run.Tests) {
		observed.statuses[test.ID] = test.Status
	}
	lacksResult := func(test results.Outcome) bool { return !question.HasRun(observed.statuses[test.ID]) }
	if slices.ContainsFunc(t.followed(), lacksResult) {
		return false
	}
	t.runs = append(t.runs, observed)
	return true
}

func (t *runLog) forgetNarrowed() {
	t.runs = slices.DeleteFunc(t.runs, func(run observation) bool { return run.narrowed })
}

// followed leaves out the suspects that fail about as often at the good commit, unless that is all of them.
func (t *runLog) followed() []results.Outcome {
	fresh := slices.DeleteFunc(slices.Clone(t.suspects), func(test results.Outcome) bool {
		return 2*t.failureRate(test.ID, 0) >= t.failureRate(test.ID, t.bad)
	})
	if len(fresh) == 0 {
		return t.suspects
	}
	return fresh
}

func (t *runLog) failureRate(test results.Identity, at int) float64 {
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

// A finding is what one run says about its commit.
type finding string

const (
	foundPass finding = "passed"
	// foundAbsent counts as a pass: a test cannot fail where it does not exist.
	foundAbsent  finding = "does not have the tests"
	foundFailure finding = "failed"
	foundNothing finding = "is no evidence"
)

// judge looks only at the followed tests or, if there are none, at how the command ended.
func (run observation) judge(followed []results.Outcome) finding {
	if run.skip {
		return foundNothing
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
		return foundFailure
	case seen[""] && !run.whole:
		return foundNothing
	case seen[record.CasePassed] || run.unnamed:
		return foundPass
	case seen[record.CaseSkipped] || run.unknownFailure: // the unknown test may be one of them, by an older name
		return foundNothing
	}
	return foundAbsent
}

func (run observation) judgeEnding() finding {
	switch run.result.Reason {
	case record.Passed:
		return foundPass
	case record.CommandFailed, record.TestsFailed, record.FlakyTests:
		if !run.namedFailure { // else the command failed for another cause than at the bad commit
			return foundFailure
		}
	}
	return foundNothing
}

// An assessment is what a runLog adds up to.
type assessment struct {
	followed []results.Outcome
	commits  []culprit.Commit
	// notes is about the commits that have been run.
	notes  map[int]note
	belief culprit.Belief
	latest finding
	// othersExist is true if the bad commit has tests that have not failed there yet.
	othersExist bool
}

// A note is what a commit's counts leave out.
type note struct {
	skipped int
	// why explains the latest run that was skipped.
	why    record.Result
	absent bool
}

func (t *runLog) assess() assessment {
	r := assessment{
		followed:    t.followed(),
		commits:     make([]culprit.Commit, t.bad+1),
		notes:       map[int]note{},
		othersExist: len(t.atBad) > len(t.suspects),
	}
	// Tests are followed because they failed at the bad commit, so among many rare flakes it would
	// always look worst. After its first failure, only a test that has failed there before counts.
	failedBefore := map[results.Identity]bool{}
	for _, run := range t.runs {
		r.latest = run.judge(r.followed)
		if run.at == t.bad && r.latest == foundFailure && !run.confirms(r.followed, failedBefore) {
			r.latest = foundPass
		}
		r.count(run)
	}
	r.belief = culprit.Weigh(r.commits)
	return r
}

// confirms reports whether a failure is the first or repeats an earlier one, and adds it to those.
func (run observation) confirms(followed []results.Outcome, failedBefore map[results.Identity]bool) bool {
	confirms := len(failedBefore) == 0
	for _, test := range followed {
		if hasFailed(run.statuses[test.ID]) {
			confirms = confirms || failedBefore[test.ID]
			failedBefore[test.ID] = true
		}
	}
	return confirms
}

func (r *assessment) count(run observation) {
	commit := &r.commits[run.at]
	noted := r.notes[run.at]
	switch r.latest {
	case foundFailure:
		commit.Failures++
	case foundPass, foundAbsent:
		commit.Passes++
		noted.absent = r.latest == foundAbsent
	case foundNothing:
		noted.skipped++
		noted.why = run.whySkipped()
	}
	commit.Unusable = noted.skipped > commit.Runs()
	r.notes[run.at] = noted
}

func (run observation) whySkipped() record.Result {
	if run.whole && !run.skip {
		return record.Because(record.NoTests, "what fails at the bad commit was not run (%s)", run.result.Message)
	}
	return run.result
}

// decide does not settle for "it always failed" until a new, flaky failure has had its chance to show.
func (r assessment) decide(confidence float64) (culprit.State, int) {
	bad := len(r.commits) - 1
	state, next := r.belief.Decide(confidence)
	runsAtBad := r.commits[bad].Runs() + r.notes[bad].skipped
	if state == culprit.Unchanged && r.othersExist && runsAtBad < culprit.Patience {
		return culprit.Searching, bad
	}
	return state, next
}
