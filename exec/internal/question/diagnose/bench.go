package diagnose

import (
	"context"
	"strconv"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/exec/internal/question/diagnose/cause"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/results"
	"fornax-acquire-exec/internal/toolchain"
)

// A bench makes the runs of one diagnosis, and remembers what all its tests share.
type bench struct {
	Diagnose
	workspace *question.Workspace
	argv      []string
	lanes     int

	runs  int
	seeds int
	// stopped, if not nil, is why no more runs can be made.
	stopped *record.Result

	// tests has each that has been seen, at its number. The first stands for the whole command.
	tests   []results.Outcome
	numbers map[results.Identity]cause.Test
	rates   map[cause.Test]document.Rate
	names   question.Names
}

// wholeCommand is followed when the command fails and no test is named.
const wholeCommand cause.Test = 0

// A run is a trial that was made.
type run struct {
	number int
	trial  cause.Trial
	side   question.Side
	result record.Result
	// ended has its tests in the order in which they ended, and outcomes what became of each.
	ended    []cause.Test
	outcomes map[cause.Test]cause.Outcome
	// failures has those that their runner explained.
	failures map[cause.Test]*record.Case
}

func newBench(q Diagnose, workspace *question.Workspace, argv []string) *bench {
	return &bench{
		Diagnose:  q,
		workspace: workspace,
		argv:      argv,
		tests:     []results.Outcome{wholeCommand: {Name: "(the command)"}},
		numbers:   map[results.Identity]cause.Test{},
		rates:     map[cause.Test]document.Rate{},
	}
}

func (b *bench) newSeed(runner record.Runner) record.Seed {
	if !toolchain.CanShuffle(runner) {
		return ""
	}
	b.seeds++
	return record.Seed(strconv.Itoa(b.seeds))
}

// selection is nil for a trial of all the tests. The followed test comes last.
func (b *bench) selection(trial cause.Trial, followed cause.Test) []record.Case {
	if !trial.Narrowed {
		return nil
	}
	var only []record.Case
	for _, test := range trial.With {
		only = append(only, b.tests[test].Selection())
	}
	return append(only, b.tests[followed].Selection())
}

func (b *bench) canRun(trial cause.Trial, followed cause.Test) bool {
	return !trial.Narrowed || followed != wholeCommand && b.workspace.CanNarrow(b.selection(trial, followed))
}

// run makes no more trials than there are lanes, all at once.
func (b *bench) run(ctx context.Context, followed cause.Test, trials ...cause.Trial) []*run {
	var variations []question.Variation
	for _, trial := range trials {
		only := b.selection(trial, followed)
		variations = append(variations, question.Variation{Conditions: trial.Conditions, Only: only})
	}
	b.workspace.Quiet(describeRun(b.runs+1, trials[0]))
	var made []*run
	for i, side := range b.workspace.TryEach(ctx, variations...) {
		made = append(made, b.add(trials[i], side))
	}
	return made
}

func (b *bench) add(trial cause.Trial, side question.Side) *run {
	b.runs++
	r := &run{
		number:   b.runs,
		trial:    trial,
		side:     side,
		result:   side.Result,
		outcomes: map[cause.Test]cause.Outcome{},
		failures: map[cause.Test]*record.Case{},
	}
	// A run that timed out says what its tests do. Any other that was cut short ends the diagnosis.
	isOfTheHost := side.CutShort && side.Result.Reason != record.Timeout || side.Result.Verdict() == record.NotRun
	if isOfTheHost {
		b.stopped = &side.Result
		return r
	}
	for _, test := range results.Align(b.tests[1:], side.Summary().Tests) {
		number := b.number(test)
		r.ended = append(r.ended, number)
		r.outcomes[number] = outcomes[test.Status]
		r.failures[number] = test.Failure
	}
	if !trial.Narrowed {
		r.outcomes[wholeCommand] = commandOutcomes[side.Result.Verdict()]
	}
	for test, outcome := range r.outcomes {
		b.rates[test] = outcome.AddTo(b.rates[test])
	}
	return r
}

var (
	outcomes = map[record.Status]cause.Outcome{
		record.CasePassed: cause.Passed, record.CaseFailed: cause.Failed, record.CaseFlaky: cause.Failed,
	}
	commandOutcomes = map[record.Verdict]cause.Outcome{
		record.Pass: cause.Passed, record.Fail: cause.Failed, record.Flaky: cause.Failed,
	}
)

func (b *bench) number(test results.Outcome) cause.Test {
	number, known := b.numbers[test.ID]
	if !known {
		number = cause.Test(len(b.tests))
		b.numbers[test.ID] = number
		b.tests = append(b.tests, test)
	}
	return number
}

func (b *bench) nameOf(test cause.Test) record.Masked { return b.names.Of(b.tests[test]) }
