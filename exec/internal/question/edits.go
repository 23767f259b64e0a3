package question

import (
	"context"
	"slices"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// heldToSubject makes sure that the subject, as it was before the runs, is still the code that was run.
func (s *Session) heldToSubject(ctx context.Context, findings Findings, before *record.Subject) Findings {
	// Where a run can write to the real checkout, its own edits cannot be told from another's.
	if s.checkout.stamps == nil || len(findings.Runs) == 0 || !findings.Runs[0].Sandbox.Protections.Checkout {
		return findings
	}
	edit := s.checkout.stamps.Edit(func(dir string) bool {
		return slices.ContainsFunc(s.terms.Hidden, func(hidden string) bool { return fspath.Within(dir, hidden) })
	})
	if edit.How == "" {
		return findings
	}
	how := termtext.Line(edit.How)
	if before.Dirty != nil && !*before.Dirty {
		findings.Subject = new(*before)
		findings.Subject.Dirty = nil
		findings.Subject.Note = how + " during the run"
	}
	if !edit.OnlyIgnored && ctx.Err() == nil {
		findings.Result = record.Because(record.TreeChanged,
			"the working tree changed under the run, so the result is of no one version: %s", how).
			Try("run it again; with --at, or with `review`, no edit can change what is run")
	}
	return findings
}
