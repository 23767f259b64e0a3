package question

import (
	"context"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/record"
)

// At asks whether the tests pass on exactly one commit's tree.
type At struct {
	Revision string
	// Carry names paths of the working tree that the commit's tree gets too, as they were typed.
	Carry []string
}

// Probe implements Question.
func (At) Probe() record.Probe { return record.RerunTest }

// Revisions implements Question.
func (q At) Revisions() []string { return []string{q.Revision} }

// Check implements Question.
func (q At) Check(ctx context.Context, terms gate.Terms) error {
	return checkRevisions(ctx, terms, q.Carry, q.Revisions())
}

// Answer implements Question.
func (q At) Answer(ctx context.Context, s *Session) Findings {
	history, err := openCommits(s.terms, q.Carry)
	if err != nil {
		return Findings{Result: record.ResultOf(err)}
	}
	defer history.Close()
	listing, err := history.listRevision(ctx, q.Revision)
	if err != nil {
		return Findings{Result: record.ResultOf(err)}
	}
	code := history.subject(ctx, listing.Commit())
	site, err := history.site(ctx, s, listing)
	if err != nil {
		return Findings{Result: record.ResultOf(err), Subject: code}
	}
	findings := site.Test(ctx).Findings()
	findings.Subject = code
	return findings
}
