package attempt

import (
	"context"
	"time"

	"fornax-acquire-exec/exec/internal/attempt/evidence"
	"fornax-acquire-exec/exec/internal/ci"
	"fornax-acquire-exec/exec/internal/fornax"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/redact"
)

// A Claim asks for a probe from Fornax's plan for a claim.
type Claim struct {
	ID, Session, Risk string
	// Probe, if set, stands in for Rank.
	Rank    int
	Probe   record.Probe
	Dir     string
	Repo    string
	Timeout time.Duration
	// Argv or Commit, if given, is the target in place of the session's.
	Argv   []string
	Commit string
}

// Serve plans, gates, probes, stores and reverifies.
func (e *Executor) Serve(ctx context.Context, c Claim) *document.Record {
	a, err := e.begin(record.RerunTest)
	a.fornax = &document.Fornax{Claim: c.ID, Session: c.Session, Rank: c.Rank}
	a.session = c.Session
	if c.Probe != "" {
		a.probe = c.Probe
	}
	if err != nil {
		return a.finish(stopped(undecided(), err))
	}
	if _, err := a.intend(outcome{decision: undecided()})(); err != nil {
		return a.finish(stopped(undecided(), err))
	}
	claim := a.claim(c)
	plan, err := claim.Plan(ctx, c.Risk)
	if err != nil {
		return a.finish(stopped(undecided(), err))
	}
	candidate, err := plan.Pick(c.Rank, c.Probe)
	if err != nil {
		return a.finish(stopped(undecided(), err))
	}
	store, err := claim.Open(plan)
	if err != nil {
		return a.finish(stopped(undecided(), err))
	}
	defer store.Close()
	a.event = store.Event
	a.fornax.Kind = string(candidate.Request.Kind)
	if candidate.Request.Supported() {
		a.probe = candidate.Request.Kind
	}

	outcome := a.performCandidate(ctx, c, candidate.Request, store)
	a.release()
	r := a.assemble(outcome)
	if !a.Invocation.DryRun {
		r = a.handOver(ctx, *r, claim, candidate.Request, store)
	}
	return a.store(r, outcome.findings.cause)
}

func (a *attempt) claim(c Claim) fornax.Claim {
	return fornax.Claim{Home: a.home, ID: c.ID, Session: c.Session, Patience: c.Timeout}
}

func (a *attempt) performCandidate(ctx context.Context, c Claim, asked fornax.Request, store *fornax.Store) outcome {
	probe, decided, err := a.probeFor(c, asked, store)
	if err != nil {
		return stopped(decided, err)
	}
	outcome := a.perform(ctx, probe)
	if !c.namesTarget() && outcome.decision.gates.ExecutorGrants == record.Deny {
		outcome.findings.Result.Hint += "\nto name the target yourself, add `-- ARGV...` or `--commit SHA`; " +
			"--plan shows what the gates say of each candidate"
	}
	return outcome
}

func (c Claim) namesTarget() bool { return c.Argv != nil || c.Commit != "" }

// probeFor turns Fornax's request into ours. Beside an error, the decision says what gate 1 said.
func (a *attempt) probeFor(c Claim, asked fornax.Request, store *fornax.Store) (Probe, decision, error) {
	if !asked.Supported() {
		if err := a.config.Policy.Allows(asked.Effects...); err != nil {
			return nil, decision{gates: record.HostDenied()}, err
		}
		err := record.Because(record.UnsupportedProbe, "this executor does not do %s", asked.Kind).
			Try(fornax.PickAdvice)
		return nil, decision{gates: record.StoppedAtGrants(err)}, err
	}
	var rows *Evidence
	if !c.namesTarget() {
		offer := func(_ context.Context, picker *evidence.Picker) error { return store.Offer(picker) }
		rows = &Evidence{Offer: offer, IfEmpty: record.NoTarget}
	}
	dir := a.config.Roots.Find(c.Dir)
	switch {
	case asked.Kind == record.RerunTest && c.Commit == "":
		request := gate.Request{Argv: c.Argv, Dir: dir, Timeout: c.Timeout, Effects: asked.Effects}
		return Rerun{Request: request, Question: question.Worktree{}, Evidence: rows}, decision{}, nil
	case asked.Kind == record.QueryCIStatus && c.Argv == nil:
		request := ci.Request{Repo: c.Repo, Commit: c.Commit, Timeout: c.Timeout, SHA1Only: true}
		return Query{Request: request, Dir: dir, Effects: asked.Effects, Evidence: rows}, decision{}, nil
	}
	return nil, undecided(), record.Because(record.NoSuchCandidate,
		"the candidate is %s, which does not take the target that was given", asked.Kind).
		Try("ranks change from one request to the next; use --probe instead of --rank")
}

// handOver gives Fornax the result, and returns the record with what came of that.
func (a *attempt) handOver(
	ctx context.Context, r document.Record, claim fornax.Claim, asked fornax.Request, store *fornax.Store,
) *document.Record {
	failed := func(step document.FornaxStep, err error) {
		tie := *r.Fornax
		tie.FailedStep = step
		tie.Error = err.Error()
		r.Fornax = &tie
	}
	if err := store.Save(asked, &r); err != nil {
		failed(document.StoreStep, err)
	} else if r.Evidence != nil {
		fused, err := claim.Reverify(ctx)
		r.FusedBefore = fused.Before
		r.FusedAfter = fused.After
		if err != nil {
			failed(document.ReverifyStep, err)
		}
	}
	r.FinishedAt = time.Now().UTC()
	return redact.Copy(&r, a.redactor.Head)
}
