package question

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"fornax-acquire-exec/internal/culprit"
	"fornax-acquire-exec/internal/gitobj"
	"fornax-acquire-exec/internal/record"
)

// conclude says what was learnt, even if the search was stopped.
func (b *bisection) conclude(stopped error) (*record.Bisection, record.Result) {
	final := b.trail.read()
	state, _ := final.belief.Decide(b.Confidence)
	learnt := b.describe(final, state)
	runs := record.Plural(learnt.Runs, "run")
	switch {
	case stopped != nil:
		result := record.ResultOf(stopped)
		result.Message += fmt.Sprintf("; after %s, %s", runs, b.standing(final))
		return learnt, result
	case state == culprit.Found:
		return b.blame(*learnt, final)
	case final.commits[b.trail.bad].Failures == 0:
		return learnt, b.notReproduced(final)
	case state == culprit.Hidden:
		return learnt, b.hidden(final)
	case state == culprit.Unchanged:
		return learnt, record.Because(record.NoCulprit, "no commit is to blame: it fails at the good one too (%s)",
			b.atEnds(final)).Try("give an older commit as --good")
	}
	return learnt, record.Because(record.NoCulprit, "no commit stands out after %s (%s)", runs, b.atEnds(final)).
		Try("an old flake looks like this; if it is none, raise --max-runs, or run only the test that fails")
}

func (b *bisection) describe(final reading, state culprit.State) *record.Bisection {
	learnt := &record.Bisection{
		Good:       gitobj.Recorded(b.line[0]),
		Bad:        gitobj.Recorded(b.line[b.trail.bad]),
		Commits:    b.trail.bad,
		Runs:       len(b.trail.runs),
		Candidates: []record.Commit{},
	}
	for _, test := range final.followed[:min(len(final.followed), record.MaxCandidates)] {
		learnt.Followed = append(learnt.Followed, b.trail.names.name(test))
	}
	for _, at := range slices.Sorted(maps.Keys(final.remarks)) {
		learnt.Tried = append(learnt.Tried, record.TriedCommit{
			Commit:    gitobj.Recorded(b.line[at]),
			RunCounts: record.RunCounts(final.commits[at].Counts),
			Skipped:   final.remarks[at].skipped,
			Why:       final.remarks[at].why.Message,
		})
	}
	seemsUnchanged := state == culprit.Searching && final.belief.Unchanged() > 0.5
	if final.commits[b.trail.bad].Failures == 0 || state == culprit.Unchanged || seemsUnchanged {
		return learnt
	}
	candidates, confidence := final.belief.Candidates(b.Confidence)
	learnt.Confidence = confidence
	learnt.CandidatesTruncated = len(candidates) > record.MaxCandidates
	for _, at := range candidates[:min(len(candidates), record.MaxCandidates)] {
		learnt.Candidates = append(learnt.Candidates, gitobj.Recorded(b.line[at]))
	}
	return learnt
}

func (b *bisection) blame(learnt record.Bisection, final reading) (*record.Bisection, record.Result) {
	suspect := final.belief.Likeliest()
	commit, err := b.history.Resolve(b.line[suspect.First].String())
	if err != nil {
		return &learnt, record.ResultOf(err)
	}
	learnt.Culprit = gitobj.Recorded(commit.Hash)
	learnt.Author = commit.Author
	learnt.Date = commit.Date
	learnt.Subject = commit.Subject
	learnt.Before = new(record.RunCounts(suspect.Before))
	learnt.After = new(record.RunCounts(suspect.After))

	reason := record.CulpritFound
	if suspect.After.Passes > 0 {
		reason = record.FlakyCulpritFound
	}
	result := record.Because(reason, "%s is the first bad commit: %s before it, and %s since",
		learnt.Culprit.Short(), failedOf(suspect.Before), failedOf(suspect.After))
	if final.remarks[suspect.First-1].absent {
		return &learnt, result.Try("that commit added the failing tests, so the fault that they show may be older")
	}
	return &learnt, result
}

// notReproduced keeps the reason of a run that could not be judged, since that has the remedy.
func (b *bisection) notReproduced(final reading) record.Result {
	bad := b.short(b.trail.bad)
	if !final.commits[b.trail.bad].Unusable {
		return record.Because(record.NotReproduced, "the bad commit, %s, did not fail in %s",
			bad, record.Plural(final.commits[b.trail.bad].Runs(), "run")).
			Try("bisect runs what is committed: changes and ignored files of the working tree are not there")
	}
	result := final.remarks[b.trail.bad].why
	result.Message = fmt.Sprintf("the bad commit, %s, cannot be judged: %s", bad, result.Message)
	if verdict := result.Verdict(); verdict != record.Inconclusive && verdict != record.NotRun {
		result.Reason = record.NotReproduced
	}
	return result
}

func (b *bisection) hidden(final reading) record.Result {
	suspect := final.belief.Likeliest()
	why := final.remarks[suspect.Last-1].why
	hint := cmp.Or(why.Hint, fmt.Sprintf("`rerun --at %s` shows why", b.short(suspect.Last-1)))
	if suspect.Before.Runs() == 0 {
		return record.Because(record.NoCulprit, "it fails from %s on, and no older commit can be judged: %s",
			b.short(suspect.Last), why.Message).Try("%s", hint)
	}
	return record.Because(record.NoCulprit,
		"the first bad commit is one of the %d from %s to %s, of which only the last can be judged: %s",
		suspect.Last-suspect.First+1, b.short(suspect.First), b.short(suspect.Last), why.Message).Try("%s", hint)
}

func (b *bisection) atEnds(final reading) string {
	return fmt.Sprintf("%s at the good commit, and %s at the bad one",
		failedOf(final.commits[0].Counts), failedOf(final.commits[b.trail.bad].Counts))
}

func failedOf(counts culprit.Counts) string {
	return fmt.Sprintf("%d of %s failed", counts.Failures, record.Plural(counts.Runs(), "run"))
}
