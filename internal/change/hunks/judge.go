package hunks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"fornax-acquire-exec/internal/record"
)

const (
	maxUndoings  = 3 // of a hunk, each with more partners than the last
	maxMutations = 5
	// enoughSurvivors is how many mutations must pass for the rest to be left untried.
	enoughSurvivors = 3
	// trialsPerTurn is how many trials a hunk gets before the next has its turn.
	trialsPerTurn = 3
	maxNoticers   = 3
)

// A Result is what came of running the tests.
type Result int

// The results of a trial.
const (
	// Unknown is a timeout, a flaky failure or a run without counts.
	Unknown Result = iota
	Passed
	// Failed means that a test failed, and that it is no flake.
	Failed
	// DidNotBuild means that the code or the tests did not build or load.
	DidNotBuild
)

func (r Result) String() string {
	return map[Result]string{Unknown: "no answer", Passed: "passed", Failed: "failed", DidNotBuild: "does not build"}[r]
}

// A Trial is what came of running the tests on some edits.
type Trial struct {
	Result Result
	// By names the tests that Failed.
	By []record.Masked
	// Output is the compiler's, for DidNotBuild. It is untrusted.
	Output string
}

// Try runs the tests on this side's tree with some files replaced, or deleted where the contents are nil.
// After ctx has ended it returns Unknown.
type Try func(ctx context.Context, edits map[string][]byte) Trial

// MostTrials is the most times that Judge calls Try.
func (s *Set) MostTrials() int { return len(s.hunks) * (maxUndoings + maxMutations) }

// Judge returns the result of each hunk, in the order of files and lines. Those that are not settled when ctx ends
// are Unjudged.
func (s *Set) Judge(ctx context.Context, try Try) []record.Hunk {
	j := &judge{set: s, try: try, known: map[[sha256.Size]byte]Trial{}}
	for _, h := range s.hunks {
		j.inquiries = append(j.inquiries, &inquiry{
			hunk:   h,
			answer: record.Hunk{File: h.file.Path, Line: h.line, Result: record.Unjudged},
		})
	}
	waiting := slices.Clone(j.inquiries)
	for len(waiting) > 0 && ctx.Err() == nil {
		for _, q := range waiting {
			for turnEnd := j.trials + trialsPerTurn; j.trials < turnEnd && !q.done && ctx.Err() == nil; {
				j.step(ctx, q)
			}
		}
		waiting = slices.DeleteFunc(waiting, func(q *inquiry) bool { return q.done })
	}
	j.share()
	answers := make([]record.Hunk, len(s.hunks))
	for i, q := range j.inquiries {
		answers[i] = q.answer
	}
	return answers
}

type judge struct {
	set       *Set
	try       Try
	inquiries []*inquiry // in the Set's order
	known     map[[sha256.Size]byte]Trial
	trials    int
}

// An inquiry is the state of one hunk's trials. Undoings come first, and then mutations.
type inquiry struct {
	*hunk
	answer        record.Hunk
	started, done bool
	group         []*hunk // what to undo next
	undoings      int
	untried       []mutation
	survivors     int
	// shares says that, for want of an answer of its own, the hunk has that of the hunks which use its names.
	shares bool
}

// step makes at most one trial for a hunk.
func (j *judge) step(ctx context.Context, q *inquiry) {
	switch {
	case !q.started:
		j.start(q)
	case q.group != nil:
		j.undo(ctx, q)
	case len(q.untried) > 0 && q.survivors < enoughSurvivors:
		j.mutate(ctx, q)
	case q.survivors > 0:
		q.settle(record.Unnoticed, nil)
	default:
		q.done = true
	}
}

// start decides whether a hunk is worth undoing. Without a declaration, its users fail for want of the name, which
// says nothing of what the code does. The tests may be among those users.
func (j *judge) start(q *inquiry) {
	q.started = true
	q.untried = q.mutations()
	declaresForTests := slices.ContainsFunc(q.added, func(l *line) bool { return l.defines != "" }) && len(q.removed) == 0
	for n := range q.introduces {
		q.shares = q.shares || len(j.set.users[n]) > 0
		declaresForTests = declaresForTests || n.file == ""
	}
	if q.onlyImports() {
		for n := range q.drops {
			q.shares = q.shares || len(j.set.formerUsers[n]) > 0
		}
	}
	mutateOnly := (declaresForTests || q.piece) && len(q.untried) > 0
	if !q.shares && !mutateOnly {
		q.group = j.set.needed(q.hunk)
	}
}

func (j *judge) undo(ctx context.Context, q *inquiry) {
	group := q.group
	q.group = nil
	q.undoings++
	partners := slices.DeleteFunc(slices.Clone(group), func(h *hunk) bool { return h == q.hunk })
	what := "undone"
	if len(partners) > 0 {
		what += " with " + partners[0].String()
	}
	if len(partners) > 1 {
		what += fmt.Sprintf(" and %d more", len(partners)-1)
	}
	switch trial := j.run(ctx, q, what, undone(group)); trial.Result {
	case Passed:
		q.settle(record.Unnoticed, nil)
	case Failed:
		// The failure may be a partner's, unless they only declare. Mutations can tell.
		if len(q.untried) == 0 || !slices.ContainsFunc(partners, func(h *hunk) bool { return !h.onlyDeclares() }) {
			q.settle(record.Noticed, trial.By)
		}
	case DidNotBuild:
		if wider := j.set.widened(group, trial.Output); len(wider) > len(group) && q.undoings < maxUndoings {
			q.group = wider
		}
	}
}

// onlyDeclares says that a hunk does nothing until another uses it: it imports, or adds or removes whole functions.
func (h *hunk) onlyDeclares() bool {
	if h.onlyImports() {
		return true
	}
	lines := slices.Concat(h.removed, h.added)
	return len(lines) > 0 && (len(h.removed) == 0 || len(h.added) == 0) && lines[0].defines != ""
}

func (j *judge) mutate(ctx context.Context, q *inquiry) {
	m := q.untried[0]
	q.untried = q.untried[1:]
	what := fmt.Sprintf("line %d, %s", m.line, m.what)
	switch trial := j.run(ctx, q, what, map[string][]byte{q.file.Path: q.file.edited(m.edit)}); trial.Result {
	case Passed:
		q.survivors++
	case Failed:
		q.settle(record.Noticed, trial.By)
	}
}

// run tries some edits, unless they have been tried, and notes the result.
func (j *judge) run(ctx context.Context, q *inquiry, what string, edits map[string][]byte) Trial {
	hash := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		fmt.Fprintf(hash, "%q %t %x\n", path, edits[path] == nil, sha256.Sum256(edits[path]))
	}
	key := [sha256.Size]byte(hash.Sum(nil))
	trial, ok := j.known[key]
	if !ok {
		j.trials++
		trial = j.try(ctx, edits)
		j.known[key] = trial
	}
	q.answer.Tried = append(q.answer.Tried, what+": "+trial.Result.String())
	return trial
}

func (q *inquiry) settle(result record.HunkResult, by []record.Masked) {
	q.done = true
	q.answer.Result = result
	q.answer.By = slices.Clone(by[:min(len(by), maxNoticers)])
}
