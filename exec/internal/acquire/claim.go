package acquire

import (
	"context"
	"time"

	"fornax-acquire-exec/exec/internal/fornax"
	"fornax-acquire-exec/internal/record"
)

// A Claim asks for a probe from Fornax's plan for a claim.
type Claim struct {
	ID, Session, Risk string
	Rank              int
	// Request has the probe if that stands in for Rank, and any target that the operator gave.
	Request Request
}

// Serve plans, gates, probes, stores and reverifies.
func (e *Executor) Serve(ctx context.Context, c Claim) *record.Record {
	a, err := e.begin(record.RerunTest)
	a.record.Fornax = &record.Fornax{Claim: c.ID, Session: c.Session, Rank: c.Rank}
	if c.Request.Probe != "" {
		a.record.Probe = c.Request.Probe
	}
	if err == nil {
		err = a.serve(ctx, c)
	}
	if err != nil {
		a.conclude(err)
	}
	return a.finish()
}

func (a *attempt) claim(c Claim) fornax.Claim {
	return fornax.Claim{Home: a.home, ID: c.ID, Session: c.Session, Patience: c.Request.Rerun.Timeout}
}

// serve concludes the attempt itself, unless it fails before there is a candidate to log.
func (a *attempt) serve(ctx context.Context, c Claim) error {
	if err := a.intend(); err != nil {
		return err
	}
	claim := a.claim(c)
	plan, err := claim.Plan(ctx, c.Risk)
	if err != nil {
		return err
	}
	candidate, err := plan.Pick(c.Rank, c.Request.Probe)
	if err != nil {
		return err
	}
	store, err := claim.Open(plan)
	if err != nil {
		return err
	}
	defer store.Close()
	a.event, a.record.Fornax.Kind = store.Event, string(candidate.Request.Kind)

	request, err := a.requestFor(candidate, c.Request, store)
	if err == nil {
		err = a.perform(ctx, request)
	}
	a.conclude(err)
	if request.Evidence != nil && a.record.Gates.ExecutorGrants == record.Deny {
		a.record.Hint += "\nto name the target yourself, add `-- ARGV...` or `--commit SHA`; --plan shows what the gates say of each candidate"
	}
	if a.Invocation.DryRun {
		return nil
	}
	step, err := record.StoreStep, store.Save(candidate.Request, a.record.Redacted(a.Redactor.Head))
	if err == nil && a.record.Evidence != nil {
		step, err = record.ReverifyStep, claim.Reverify(ctx, a.record)
	}
	if err != nil {
		a.record.Fornax.FailedStep, a.record.Fornax.Error = step, err.Error()
	}
	a.record.FinishedAt = time.Now().UTC()
	return nil
}

func (a *attempt) requestFor(candidate fornax.Candidate, r Request, store *fornax.Store) (Request, error) {
	r.Probe, r.Effects = candidate.Request.Kind, candidate.Request.Effects
	if !candidate.Request.Supported() {
		if _, err := a.gate1(r.Effects...); err != nil {
			return r, err
		}
		return r, record.Because(record.UnsupportedProbe, "this executor does not do %s", r.Probe).
			Try(fornax.PickAdvice)
	}
	a.record.Probe, r.Rerun.Dir = r.Probe, a.config.Roots.Find(r.Rerun.Dir)
	switch given := r.Rerun.Argv != nil || r.CI.Commit != ""; {
	case !given:
		r.Evidence = store.Offer
	case (r.Rerun.Argv != nil) != (r.Probe == record.RerunTest):
		return r, record.Because(record.NoSuchCandidate, "the candidate is %s, which does not take the target that was given", r.Probe).
			Try("ranks change from one request to the next; use --probe instead of --rank")
	}
	return r, nil
}

// An Opinion is what the gates would say of a candidate.
type Opinion struct {
	Rank    *int           `json:"rank"`
	Probe   string         `json:"probe"`
	Allowed bool           `json:"allowed"`
	Gates   record.Gates   `json:"gates"`
	Reason  record.Reason  `json:"reason,omitempty"`
	Message string         `json:"message"`
	Hint    string         `json:"hint,omitempty"`
	Source  *record.Source `json:"source,omitempty"`
}

// Survey judges every candidate of a claim's plan. It is no attempt: it runs and stores nothing.
func (e *Executor) Survey(ctx context.Context, c Claim) ([]Opinion, error) {
	first, err := e.begin(record.RerunTest)
	if err != nil {
		return nil, err
	}
	plan, err := first.claim(c).Plan(ctx, c.Risk)
	if err != nil {
		return nil, err
	}
	store, err := first.claim(c).Open(plan)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	opinions := []Opinion{}
	for _, candidate := range plan.Candidates() {
		a := &attempt{Executor: e, config: first.config, record: new(*first.record)}
		a.record.Fornax = &record.Fornax{Kind: string(candidate.Request.Kind)}
		given := c.Request
		if candidate.Request.Kind == record.RerunTest {
			given.CI.Commit = ""
		} else {
			given.Rerun.Argv = nil
		}
		request, err := a.requestFor(candidate, given, store)
		if err == nil {
			err = a.judge(request)
		}
		if a.record.Message = "would do: " + a.record.Summary(); err != nil {
			a.record.Conclude(record.ResultOf(err))
		}
		r := a.record.Redacted(e.Redactor.Head)
		opinion := Opinion{nil, r.Fornax.Kind, err == nil, r.Gates, r.Reason, r.Message, r.Hint, r.Source}
		if candidate.Rank > 0 {
			opinion.Rank = &candidate.Rank
		}
		opinions = append(opinions, opinion)
	}
	return opinions, nil
}
