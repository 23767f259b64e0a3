package attempt

import (
	"context"

	"fornax-acquire-exec/exec/internal/attempt/evidence"
	"fornax-acquire-exec/exec/internal/clearance"
	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A Probe is a way of finding out: a Rerun or a Query.
type Probe interface {
	Kind() record.Probe
	// decide applies both gates, gathers the facts and makes the plan. It starts nothing but git, and sends and
	// stores nothing. Beside an error, the decision says how far it came.
	decide(ctx context.Context, a *attempt, purpose purpose) (decision, error)
	// asStep holds the probe to what a step of a repository's sequence may ask for.
	asStep(origin origin) (Probe, error)
}

// A purpose is what a decision is made for.
type purpose int

const (
	forRun purpose = iota
	forPreview
	// forSurvey wants only what the gates say, and no plan.
	forSurvey
)

// A decision is what the gates said of a probe, in the record's terms.
type decision struct {
	gates   record.Gates
	grant   *record.Grant
	source  *document.Source
	command *document.Command
	subject *record.Subject
	ci      *document.CI

	// The rest is set only if both gates allowed.

	// plan is nil for a sequence, which has steps instead.
	plan          plan
	steps         []decision
	needsApproval bool
	// place is zero for a probe that runs in no checkout.
	place         fspath.Place
	changesState  bool
	runsInPreview bool
}

func undecided() decision { return decision{gates: record.NotAsked()} }

// digest names the plan, or those of all the steps. It is empty if there is none.
func (d decision) digest() record.Digest {
	if d.plan != nil {
		return d.plan.Digest()
	}
	if len(d.steps) == 0 {
		return ""
	}
	var digests []byte
	for _, step := range d.steps {
		digests = append(digests, step.digest()...)
	}
	return record.Sum(digests)
}

// A plan is a rerun or a query that both gates allow.
type plan interface {
	clearance.Plan
	// confirm returns nil if what was approved is still what would be done.
	confirm(context.Context) error
	// carryOut starts and sends nothing until the plan is cleared.
	carryOut(context.Context, *attempt, clearance.Pending) findings
}

// findings are what a probe found.
type findings struct {
	question.Findings
	ci *document.CI

	steps       []*document.Record
	suggestions []string
	// cause is the error that left nothing to find, if one did.
	cause error
}

func resultOnly(result record.Result) findings {
	return findings{Findings: question.Findings{Result: result}}
}

func failedWith(cause error) findings {
	found := resultOnly(record.ResultOf(cause))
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
func (e *Evidence) pick(ctx context.Context, probe record.Probe) (*evidence.Picker, *document.Source, error) {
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
