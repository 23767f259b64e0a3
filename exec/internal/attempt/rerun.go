package attempt

import (
	"context"
	"os"
	"reflect"
	"slices"

	"fornax-acquire-exec/exec/internal/clearance"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A Rerun answers a question by running a command.
type Rerun struct {
	Request  gate.Request
	Question question.Question
	// Evidence, if not nil, supplies the command.
	Evidence *Evidence
	// Failed, if not nil, is an earlier record, to whose failures the run is narrowed.
	Failed *document.Record
}

// Kind implements Probe.
func (r Rerun) Kind() record.Probe { return r.Question.Probe() }

func (r Rerun) decide(ctx context.Context, a *attempt, purpose purpose) (decision, error) {
	decided, admitted, err := r.admit(ctx, a, purpose)
	if err != nil || purpose == forSurvey {
		return decided, err
	}

	a.checkout, err = question.Open(admitted, a.Console.Progress)
	if err != nil {
		return decided, err
	}
	gathered, err := a.checkout.Gather(ctx, r.Question)
	if ctx.Err() != nil {
		return decided, context.Cause(ctx)
	}
	if err != nil {
		return decided, err
	}
	plan, err := admitted.Plan(a.checkout.Facts(gathered))
	if err != nil {
		return decided, err
	}

	terms := plan.Terms()
	decided.command = describePlan(plan)
	decided.subject = gathered.Subject
	decided.place = terms.Place
	decided.changesState = terms.Observe == ""
	decided.runsInPreview = terms.RunsInPreview
	decided.needsApproval = plan.NeedsApproval()
	decided.plan = rerunPlan{
		Plan:         plan,
		admitted:     admitted,
		gathered:     gathered,
		runsWorktree: a.checkout.RunsWorktree(),
	}
	return decided, nil
}

// admit applies both gates.
func (r Rerun) admit(ctx context.Context, a *attempt, purpose purpose) (decision, gate.Admitted, error) {
	// Nothing untrusted is read for an attempt that gate 1 will refuse.
	if err := gate.AllowHost(a.config, policy.ProcessSpawn, r.Request.Effects); err != nil {
		denied := decision{gates: record.HostDenied(), command: nameCommand(r.Request.Argv)}
		return denied, gate.Admitted{}, offerInit(a.config, r.Request, err)
	}
	request, source, err := r.target(ctx)
	if err != nil {
		return decision{gates: record.StoppedAtGrants(err), source: source}, gate.Admitted{}, err
	}
	request.Probe = r.Kind()
	request.Preview = purpose == forPreview
	request.OfCommits = len(r.Question.Revisions()) > 0

	said, err := gate.Admit(a.config, gate.Host{Env: environ.Parse(os.Environ()), Salt: a.salt}, request)
	decided := decision{gates: said.Gates, grant: said.Grant, source: source, command: nameCommand(request.Argv)}
	if said.Terms != nil {
		decided.command = describeTerms(*said.Terms)
	}
	if err != nil {
		return decided, gate.Admitted{}, offerInit(a.config, request, err)
	}
	return decided, said.Admitted, nil
}

// target fills in the command from evidence, or the tests from an earlier record.
func (r Rerun) target(ctx context.Context) (gate.Request, *document.Source, error) {
	request := r.Request
	if r.Failed != nil {
		narrowed, err := narrowToFailures(request, r.Failed)
		return narrowed, nil, err
	}
	if r.Evidence == nil {
		return request, nil, nil
	}
	picker, source, err := r.Evidence.pick(ctx, record.RerunTest)
	if err != nil {
		return gate.Request{}, source, err
	}
	request.Argv, err = picker.Argv()
	return request, source, err
}

// A rerunPlan is the gates' Plan with the question that it will answer.
type rerunPlan struct {
	gate.Plan
	admitted     gate.Admitted
	gathered     question.Gathered
	runsWorktree bool
}

func (p rerunPlan) confirm(ctx context.Context) error {
	approved := p.gathered.Subject
	if !p.runsWorktree {
		return nil // a listing cannot change, and what is carried was never vouched for
	}
	checkout, err := question.Open(p.admitted, func(string) {})
	if err != nil {
		return err
	}
	defer checkout.Close()
	now := checkout.Subject(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	sameFiles := reflect.DeepEqual(now.Dirty, approved.Dirty) && slices.Equal(now.Ignored, approved.Ignored)
	if now.Commit != approved.Commit || !sameFiles || now.IgnoredTruncated != approved.IgnoredTruncated {
		return record.Because(record.TreeChanged,
			"the working tree changed while the approval was awaited, so nothing was run").
			Try("run it again; with --at, no edit can change what is run")
	}
	return nil
}

func (p rerunPlan) carryOut(ctx context.Context, a *attempt, pending clearance.Pending) findings {
	session := a.checkout.NewSession(p.Plan, pending, question.Display{
		Redactor: a.redactor,
		Live:     a.Console.Live,
		Verbose:  a.Console.Verbose,
		Progress: a.Console.Progress,
		Heading:  a.Console.Heading,
	})
	answer := session.Answer(ctx, p.gathered)
	answer.Result = offerSteps(a.config, p.Terms(), answer.Result)
	return findings{Findings: answer}
}
