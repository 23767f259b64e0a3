package attempt

import (
	"context"

	"fornax-acquire-exec/exec/internal/fornax"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// An Opinion is what the gates would say of a candidate.
type Opinion struct {
	Rank    *int             `json:"rank"`
	Probe   string           `json:"probe"`
	Allowed bool             `json:"allowed"`
	Gates   record.Gates     `json:"gates"`
	Reason  record.Reason    `json:"reason,omitempty"`
	Message string           `json:"message"`
	Hint    string           `json:"hint,omitempty"`
	Source  *document.Source `json:"source,omitempty"`
}

// Survey judges every candidate of a claim's plan. It is no attempt: it runs and stores nothing.
func (e *Executor) Survey(ctx context.Context, c Claim) ([]Opinion, error) {
	a, err := e.begin(record.RerunTest)
	if err != nil {
		return nil, err
	}
	plan, err := a.claim(c).Plan(ctx, c.Risk)
	if err != nil {
		return nil, err
	}
	store, err := a.claim(c).Open(plan)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	opinions := []Opinion{}
	for _, candidate := range plan.Candidates() {
		opinions = append(opinions, a.opinion(ctx, c, candidate, store))
	}
	return opinions, nil
}

func (a *attempt) opinion(ctx context.Context, c Claim, candidate fornax.Candidate, store *fornax.Store) Opinion {
	// Both targets may be given here, each for its own kind of candidate.
	if candidate.Request.Kind == record.RerunTest {
		c.Commit = ""
	} else {
		c.Argv = nil
	}
	decided, err := a.judgeCandidate(ctx, c, candidate.Request, store)
	judged := outcome{decision: decided}
	if err != nil {
		judged = stopped(decided, err)
	}
	r := a.assemble(judged)
	opinion := Opinion{
		Probe:   a.redactor.String(string(candidate.Request.Kind)),
		Allowed: err == nil,
		Gates:   r.Gates,
		Source:  r.Source,
		Message: "would do: " + r.Summary(),
	}
	if err != nil {
		opinion.Reason = r.Reason
		opinion.Message = r.Message
		opinion.Hint = r.Hint
	}
	if candidate.Rank > 0 {
		opinion.Rank = &candidate.Rank
	}
	return opinion
}

func (a *attempt) judgeCandidate(
	ctx context.Context, c Claim, asked fornax.Request, store *fornax.Store,
) (decision, error) {
	probe, decided, err := a.probeFor(c, asked, store)
	if err != nil {
		return decided, err
	}
	return probe.decide(ctx, a, forSurvey)
}
