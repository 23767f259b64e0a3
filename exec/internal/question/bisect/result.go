package bisect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"fornax-acquire-exec/exec/internal/question/bisect/culprit"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// conclude says what was learnt, even if the search was stopped.
func (b *bisection) conclude(stopped error) (*document.Bisection, record.Result) {
	final := b.log.assess()
	state, _ := final.belief.Decide(b.Confidence)
	found := b.describe(final, state)
	runs := record.Plural(found.Runs, "run")
	switch {
	case stopped != nil:
		result := record.ResultOf(stopped)
		result.Message += fmt.Sprintf("; after %s, %s", runs, b.standing(final))
		return found, result
	case state == culprit.Found:
		return b.blame(*found, final)
	case final.commits[b.log.bad].Failures == 0:
		return found, b.notReproduced(final)
	case state == culprit.Hidden:
		return found, b.hidden(final)
	case state == culprit.Unchanged:
		return found, record.Because(record.NoCulprit, "no commit is to blame: it fails at the good one too (%s)",
			b.atEnds(final)).Try("give an older commit as --good")
	}
	return found, record.Because(record.NoCulprit, "no commit stands out after %s (%s)", runs, b.atEnds(final)).
		Try("an old flake looks like this; if it is none, raise --max-runs, or run only the test that fails")
}

func (b *bisection) describe(final assessment, state culprit.State) *document.Bisection {
	found := &document.Bisection{
		Good:       b.line[0].Recorded(),
		Bad:        b.line[b.log.bad].Recorded(),
		Commits:    b.log.bad,
		Runs:       b.runs,
		Candidates: []record.Commit{},
	}
	for _, test := range final.followed[:min(len(final.followed), document.MaxCandidates)] {
		found.Followed = append(found.Followed, b.log.names.Of(test))
	}
	for _, at := range slices.Sorted(maps.Keys(final.notes)) {
		found.Tried = append(found.Tried, document.TriedCommit{
			Commit:    b.line[at].Recorded(),
			RunCounts: document.RunCounts(final.commits[at].Counts),
			Skipped:   final.notes[at].skipped,
			Why:       final.notes[at].why.Message,
		})
	}
	seemsUnchanged := state == culprit.Searching && final.belief.Unchanged() > 0.5
	if final.commits[b.log.bad].Failures == 0 || state == culprit.Unchanged || seemsUnchanged {
		return found
	}
	candidates, confidence := final.belief.Candidates(b.Confidence)
	found.Confidence = confidence
	found.CandidatesTruncated = len(candidates) > document.MaxCandidates
	for _, at := range candidates[:min(len(candidates), document.MaxCandidates)] {
		found.Candidates = append(found.Candidates, b.line[at].Recorded())
	}
	return found
}

func (b *bisection) blame(found document.Bisection, final assessment) (*document.Bisection, record.Result) {
	suspect := final.belief.Likeliest()
	commit, err := b.commits.Commit(b.line[suspect.First])
	if err != nil {
		return &found, record.ResultOf(err)
	}
	found.Culprit = commit.Hash.Recorded()
	found.Author = commit.Author
	found.Date = commit.Date
	found.Subject = commit.Subject
	found.Before = new(document.RunCounts(suspect.Before))
	found.After = new(document.RunCounts(suspect.After))

	reason := record.CulpritFound
	if suspect.After.Passes > 0 {
		reason = record.FlakyCulpritFound
	}
	result := record.Because(reason, "%s is the first bad commit: %s before it, and %s since",
		found.Culprit.Short(), failedOf(suspect.Before), failedOf(suspect.After))
	if final.notes[suspect.First-1].absent {
		return &found, result.Try("that commit added the failing tests, so the fault that they show may be older")
	}
	return &found, result
}

// notReproduced keeps the reason of a run that could not be judged, since that has the remedy.
func (b *bisection) notReproduced(final assessment) record.Result {
	bad := b.short(b.log.bad)
	if !final.commits[b.log.bad].Unusable {
		return record.Because(record.NotReproduced, "the bad commit, %s, did not fail in %s",
			bad, record.Plural(final.commits[b.log.bad].Runs(), "run")).
			Try("bisect runs what is committed: changes and ignored files of the working tree are not there")
	}
	result := final.notes[b.log.bad].why
	result.Message = fmt.Sprintf("the bad commit, %s, cannot be judged: %s", bad, result.Message)
	if verdict := result.Verdict(); verdict != record.Inconclusive && verdict != record.NotRun {
		result.Reason = record.NotReproduced
	}
	return result
}

func (b *bisection) hidden(final assessment) record.Result {
	suspect := final.belief.Likeliest()
	why := final.notes[suspect.Last-1].why
	hint := cmp.Or(why.Hint, "to see why, run:\n"+b.commits.RerunLine(b.short(suspect.Last-1)))
	if suspect.Before.Runs() == 0 {
		return record.Because(record.NoCulprit, "it fails from %s on, and no older commit can be judged: %s",
			b.short(suspect.Last), why.Message).Try("%s", hint)
	}
	return record.Because(record.NoCulprit,
		"the first bad commit is one of the %d from %s to %s, of which only the last can be judged: %s",
		suspect.Last-suspect.First+1, b.short(suspect.First), b.short(suspect.Last), why.Message).Try("%s", hint)
}

func (b *bisection) atEnds(final assessment) string {
	return fmt.Sprintf("%s at the good commit, and %s at the bad one",
		failedOf(final.commits[0].Counts), failedOf(final.commits[b.log.bad].Counts))
}

func failedOf(counts culprit.Counts) string {
	return fmt.Sprintf("%d of %s failed", counts.Failures, record.Plural(counts.Runs(), "run"))
}
