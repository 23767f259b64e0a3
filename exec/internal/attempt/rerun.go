package attempt

import (
	"context"
	"os"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/record"
)

// A Rerun answers a question by running a command.
type Rerun struct {
	Request  gate.Request
	Question question.Question
	// Evidence, if not nil, supplies the command.
	Evidence *Evidence
	// Failed, if not nil, is an earlier record, to whose failures the run is narrowed.
	Failed *record.Record
}

// Kind implements Probe.
func (r Rerun) Kind() record.Probe { return r.Question.Probe() }

func (r Rerun) judge(ctx context.Context, c *config.Config, dryRun bool) (ruling, error) {
	// Nothing untrusted is read for an attempt that gate 1 will refuse.
	if err := gate.AllowHost(c, policy.ProcessSpawn, r.Request.Effects); err != nil {
		return ruling{gates: record.HostDenied(), command: nameCommand(r.Request.Argv)}, err
	}
	request, source, err := r.target(ctx)
	if err != nil {
		return ruling{gates: record.StoppedAtGrants(err), source: source}, err
	}
	request.Probe = r.Kind()
	request.Preview = dryRun
	request.OfCommits = len(r.Question.Revisions()) > 0

	decision, err := gate.Decide(c, gate.Host{Env: environ.Parse(os.Environ())}, request)
	said := ruling{gates: decision.Gates, grant: decision.Grant, source: source}
	if decision.Terms == nil {
		said.command = nameCommand(request.Argv)
		return said, err
	}
	terms := *decision.Terms
	said.command = describe(terms)
	if err != nil {
		return said, err
	}
	if err := r.Question.Check(ctx, terms); err != nil {
		return said, err
	}
	said.place = terms.Place
	said.needsApproval = terms.NeedsApproval
	said.changesState = terms.Observe == ""
	said.runsInPreview = terms.RunsInPreview
	said.find = func(ctx context.Context, a *attempt, leave leave) findings {
		return r.answer(ctx, a, decision.Plan, leave)
	}
	return said, nil
}

// target fills in the command from evidence, or the tests from an earlier record.
func (r Rerun) target(ctx context.Context) (gate.Request, *record.Source, error) {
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

func (r Rerun) answer(ctx context.Context, a *attempt, plan gate.Plan, leave leave) findings {
	clearance := func() (gate.Cleared, error) {
		receipt, err := leave.intent()
		if err != nil {
			return gate.Cleared{}, err
		}
		return gate.Clear(plan, receipt, leave.approval)
	}
	session, err := question.Open(plan, clearance, question.Watcher{
		Redactor: a.redactor,
		Live:     a.Console.Live,
		Verbose:  a.Console.Verbose,
		Progress: a.Console.Progress,
		Heading:  a.Console.Heading,
	})
	if err != nil {
		return nothingBut(err)
	}
	defer a.tidying.Go(session.Close)
	return findings{Findings: r.Question.Answer(ctx, session)}
}
