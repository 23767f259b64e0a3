package attempt

import (
	"fmt"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// evidenceOf returns the evidence that the record's result supports, or nil.
func evidenceOf(r *document.Record, session string, event record.ID) *document.Evidence {
	if r.Outcome != record.Acquired {
		return nil
	}
	evidence := &document.Evidence{
		ID:            record.NewID(),
		SessionID:     session,
		SourceEventID: event,
		ObservedAt:    document.FornaxTime(time.Now()),
		Provenance:    document.Term(document.ProvenancePrefix + r.Probe + ":FORNX-346"),
	}
	if r.CI != nil {
		evidence.Kind = document.ObservationKind
		evidence.Payload.ObservationPayload = observationPayload(r)
		return evidence
	}
	// Fornax would take the exit code for that of the whole command, at the commit in hand.
	if r.Probe != record.RerunTest || r.Command == nil || r.Narrowed() {
		return nil
	}
	evidence.Kind = document.ExitCodeKind
	evidence.Payload.ExitPayload = exitPayload(r)
	if evidence.Payload.ExitPayload == nil {
		return nil
	}
	return evidence
}

// exitPayload is nil unless some run's exit code tells the same story as the verdict: Fornax reads
// zero as a pass and anything else as a failure.
func exitPayload(r *document.Record) *document.ExitPayload {
	for _, run := range r.Runs {
		code := -1 // Fornax's code for a signal
		if run.ExitCode != nil {
			code = *run.ExitCode
		}
		showsFailure := code != 0 && (run.Verdict == record.Fail || run.Verdict == record.Flaky)
		if r.Verdict != record.Pass && !showsFailure {
			continue
		}
		payload := &document.ExitPayload{Command: r.Command.Argv, ExitCode: code}
		if t := r.Tests; t != nil && (t.Runner == "pytest" || t.Runner == "cargo") {
			payload.TestSummary = &document.TestSummary{Format: t.Runner, Passed: t.Passed, Failed: t.Failed + t.Flaky}
		}
		return payload
	}
	return nil
}

func observationPayload(r *document.Record) *document.ObservationPayload {
	seen := document.CIObservation{
		Kind:      "ci_check_status",
		Repo:      r.CI.Repository,
		CommitSHA: r.CI.Commit,
		Overall:   "unknown",
	}
	switch {
	case r.Verdict == record.Pass:
		seen.Overall = "success"
	case r.Verdict == record.Fail:
		seen.Overall = "failure"
	case r.Reason == record.Pending:
		seen.Overall = "pending"
	}
	for _, check := range r.CI.Checks {
		if check.Counts() {
			seen.TotalCount++
		}
	}
	description := fmt.Sprintf("CI for %s@%s: %s", seen.Repo, seen.CommitSHA, r.Message)
	return &document.ObservationPayload{Description: description, Observation: seen}
}
