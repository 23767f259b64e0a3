package attempt

import (
	"context"

	"fornax-acquire-exec/exec/internal/attempt/evidence"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
)

// A Probe is a way of finding out: a Rerun or a Query.
type Probe interface {
	Kind() record.Probe
	// judge applies both gates. It starts, sends and stores nothing. Beside an error, the ruling says
	// how far it came.
	judge(ctx context.Context, c *config.Config, dryRun bool) (ruling, error)
	// asStep holds the probe to what a step of a repository's sequence may ask for.
	asStep(origin origin) (Probe, error)
}

// A ruling is what the gates said of a probe.
type ruling struct {
	gates   record.Gates
	grant   *record.Grant
	source  *record.Source
	command *record.Command
	ci      *record.CI

	// The rest is set only if both gates allowed.

	// place is zero for a probe that runs in no checkout.
	place         fspath.Place
	needsApproval bool
	changesState  bool
	runsInPreview bool
	find          func(context.Context, *attempt, leave) findings
}

func notJudged() ruling { return ruling{gates: record.NotAsked()} }

// leave is what a probe must have before it starts or sends anything.
type leave struct {
	// intent waits until the ledger has the attempt's intent on disk.
	intent   func() (ledger.Receipt, error)
	approval *record.Approval
}

// findings are what a probe found.
type findings struct {
	question.Findings
	ci *record.CI

	steps       []*record.Record
	suggestions []string
	// cause is the error that left nothing to find, if one did.
	cause error
}

func only(result record.Result) findings {
	return findings{Findings: question.Findings{Result: result}}
}

func nothingBut(cause error) findings {
	found := only(record.ResultOf(cause))
	found.cause = cause
	return found
}

// Evidence offers the rows from which a command or a commit is taken.
type Evidence struct {
	Offer func(context.Context, *evidence.Picker) error
	// IfEmpty is the reason when no row has one.
	IfEmpty record.Reason
}

// pick returns a picker that has a target. The source is nil if the rows could not be read.
func (e *Evidence) pick(ctx context.Context, probe record.Probe) (*evidence.Picker, *record.Source, error) {
	picker := &evidence.Picker{Probe: probe}
	if err := e.Offer(ctx, picker); err != nil {
		return nil, nil, err
	}
	if picker.Target == nil {
		return nil, &picker.Source, record.Because(e.IfEmpty,
			"the evidence has no usable %s (%d skipped)", picker.Wanted(), picker.Source.Skipped).
			Try("give the target yourself: -- ARGV... for a rerun, --commit SHA for CI")
	}
	return picker, &picker.Source, nil
}
