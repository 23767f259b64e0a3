package hunks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

const (
	maxUndoings  = 4 // of a hunk, each with more partners than the last
	maxMutations = 5
	// enoughSurvivors is how many mutations must pass for the rest to be left untried.
	enoughSurvivors = 3
	// trialsPerTurn is how many trials a hunk gets before the next has its turn.
	trialsPerTurn = 3
	maxNoticers   = 3
	// maxOutput is how much of a compiler's output is kept.
	maxOutput = 16 << 10
)

// didNotLoad matches what interpreters say of bad syntax or a missing name, and Go of a build that a test starts.
var didNotLoad = lazy.Regexp(strings.Join([]string{
	`\b(Syntax|Indentation|Tab|Name|UnboundLocal|Reference|Import|ModuleNotFound)Error:`,
	`Cannot find module`,
	`[sS]yntax error(:| near)`,
	`: command not found`,
	`(?m:^\S+\.go:\d+:\d+: )`,
}, "|"))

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
	// Output is the compiler's for DidNotBuild, and the run's for Failed. It is untrusted.
	Output string
}

// Try runs the tests on this side's tree with some files replaced, or deleted where the contents are nil.
// After ctx has ended it returns Unknown.
type Try func(ctx context.Context, edits map[string][]byte) Trial

// MostTrials is the most times that Judge calls Try.
func (s *Set) MostTrials() int { return len(s.hunks) * (maxUndoings + maxMutations) }

// Judge returns the result of each hunk, in the order of files and lines. Those that are not settled when ctx ends
// are Unjudged. Each Try makes one trial at a time, beside the others.
func (s *Set) Judge(ctx context.Context, tries ...Try) []document.Hunk {
	j := &judge{set: s, known: map[[sha256.Size]byte]func() Trial{}}
	for _, h := range s.hunks {
		j.inquiries = append(j.inquiries, &inquiry{
			hunk:   h,
			answer: document.Hunk{File: h.file.Path, Line: h.line, Result: document.Unjudged},
		})
	}
	waiting := slices.Clone(j.inquiries)
	for len(waiting) > 0 && ctx.Err() == nil {
		turns := make(chan *inquiry, len(waiting))
		for _, q := range waiting {
			turns <- q
		}
		close(turns)
		var trying sync.WaitGroup
		for _, try := range tries {
			trying.Go(func() {
				for q := range turns {
					j.turn(ctx, q, try)
				}
			})
		}
		trying.Wait()
		waiting = slices.DeleteFunc(waiting, func(q *inquiry) bool { return q.done })
	}
	j.share()
	answers := make([]document.Hunk, len(s.hunks))
	for i, q := range j.inquiries {
		answers[i] = q.answer
	}
	return answers
}

type judge struct {
	set       *Set
	inquiries []*inquiry // in the Set's order
	// mu is held at all times but during a trial.
	mu    sync.Mutex
	known map[[sha256.Size]byte]func() Trial
}

func (j *judge) turn(ctx context.Context, q *inquiry, try Try) {
	j.mu.Lock()
	defer j.mu.Unlock()
	q.try = try
	for turnEnd := q.trials + trialsPerTurn; q.trials < turnEnd && !q.done && ctx.Err() == nil; {
		j.step(ctx, q)
	}
}

// An inquiry is the state of one hunk's trials.
type inquiry struct {
	*hunk
	answer        document.Hunk
	started, done bool
	// try is that of its present turn, and trials counts those that were made for it.
	try    Try
	trials int
	// inconclusive says that a trial had no answer. The hunk then cannot borrow one from others.
	inconclusive bool

	group    []*hunk // what to undo next
	undoings int
	// together is a trial that failed when the hunk was undone with others, any of which may be the cause.
	together *Trial

	untried   []mutation
	survivors int
}

// step makes at most one trial for a hunk. Undoing comes first, because it asks more of the tests: any test of the
// usual case fails when a new check is negated, but only a test of that check fails when it is taken away.
func (j *judge) step(ctx context.Context, q *inquiry) {
	switch {
	case !q.started:
		q.started = true
		q.untried = q.mutations()
		if !j.set.isImportInUse(q.hunk) {
			q.group = []*hunk{q.hunk}
		}
	case q.group != nil:
		j.undo(ctx, q)
	case len(q.untried) > 0 && q.survivors < enoughSurvivors:
		j.mutate(ctx, q)
	case q.survivors > 0:
		q.settle(document.Unnoticed, nil)
	case q.together != nil && !q.inconclusive:
		q.settle(document.Noticed, q.together.By)
	default:
		q.done = true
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
	trial := j.run(ctx, q, undone(group))
	if trial.Result == Failed && mayBreak(group) {
		trial = Trial{Result: DidNotBuild}
		q.note(what, "failed, but a name or a bracket may be missing")
	} else {
		q.note(what, trial.Result.String())
	}
	switch trial.Result {
	case Passed:
		q.settle(document.Unnoticed, nil)
	case Failed:
		q.together = &trial
		if !slices.ContainsFunc(partners, func(h *hunk) bool { return !h.onlyDeclares() }) {
			q.settle(document.Noticed, trial.By)
		}
	case Unknown:
		q.inconclusive = true
	case DidNotBuild:
		if q.undoings < maxUndoings {
			q.group = j.set.widened(group, trial.Output)
		}
	}
}

func (j *judge) mutate(ctx context.Context, q *inquiry) {
	m := q.untried[0]
	q.untried = q.untried[1:]
	trial := j.run(ctx, q, map[string][]byte{q.file.Path: q.file.edited(m.edit)})
	q.note(fmt.Sprintf("line %d, %s", m.line, m.what), trial.Result.String())
	switch trial.Result {
	case Passed:
		q.survivors++
	case Unknown:
		q.inconclusive = true
	case Failed:
		q.settle(document.Noticed, trial.By)
	}
}

// run tries some edits, unless they have been tried.
func (j *judge) run(ctx context.Context, q *inquiry, edits map[string][]byte) Trial {
	hash := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		fmt.Fprintf(hash, "%q %t %x\n", path, edits[path] == nil, sha256.Sum256(edits[path]))
	}
	key := [sha256.Size]byte(hash.Sum(nil))
	if j.known[key] == nil {
		q.trials++
		try := q.try
		j.known[key] = sync.OnceValue(func() Trial { return trimmed(try(ctx, edits)) })
	}
	result := j.known[key]
	j.mu.Unlock()
	defer j.mu.Lock()
	return result()
}

func trimmed(trial Trial) Trial {
	if trial.Result == Failed && didNotLoad().MatchString(trial.Output) {
		trial.Result = DidNotBuild
	}
	trial.Output = strings.Clone(trial.Output[:min(len(trial.Output), maxOutput)])
	return trial
}

func (q *inquiry) note(what, result string) {
	q.answer.Tried = append(q.answer.Tried, what+": "+result)
}

func (q *inquiry) settle(result document.HunkResult, by []record.Masked) {
	q.done = true
	q.answer.Result = result
	q.answer.By = slices.Clone(by[:min(len(by), maxNoticers)])
}
