package record

import (
	"fmt"
	"time"
)

// ProvenancePrefix starts the provenance of all evidence that this program makes.
const ProvenancePrefix = "fornax-acquire-exec:"

// A Term is a word from one of Fornax's closed vocabularies.
type Term string

// The kinds of evidence that we read and write.
const (
	ExitCodeKind    Term = "exit_code"
	ObservationKind Term = "process_observation"
)

// A Timestamp is a time as Fornax writes it. Fornax sorts these as text, so "Z" will not do.
type Timestamp string

// FornaxTime returns t as a Timestamp.
func FornaxTime(t time.Time) Timestamp {
	return Timestamp(t.UTC().Format("2006-01-02T15:04:05.000000000-07:00"))
}

// Evidence is a Fornax evidence object.
type Evidence struct {
	ID            ID        `json:"id"`
	SessionID     string    `json:"session_id"`
	SourceEventID ID        `json:"source_event_id"`
	Kind          Term      `json:"kind"`
	ObservedAt    Timestamp `json:"observed_at"`
	Payload       Payload   `json:"payload"`
	Provenance    Term      `json:"provenance"`
}

// Payload holds the fields of one kind of evidence.
type Payload struct {
	*ExitPayload
	*ObservationPayload
}

// ExitPayload is the payload of a rerun.
type ExitPayload struct {
	Command     []string     `json:"command"`
	ExitCode    int          `json:"exit_code"`
	Heuristic   bool         `json:"heuristic"`
	TestSummary *TestSummary `json:"test_summary,omitempty"`
}

// TestSummary is the counts of the two runners that Fornax knows.
type TestSummary struct {
	Format Runner `json:"format"`
	Passed int    `json:"passed"`
	Failed int    `json:"failed"`
}

// ObservationPayload is the payload of a CI query.
type ObservationPayload struct {
	Description string        `json:"description"`
	Observation CIObservation `json:"observation"`
}

// CIObservation is Fornax's ci_check_status.
type CIObservation struct {
	Kind       Term   `json:"observation_kind"`
	Repo       string `json:"repo"`
	CommitSHA  Commit `json:"commit_sha"`
	TotalCount int    `json:"total_count"`
	Overall    Term   `json:"overall"`
}

// AsEvidence returns the evidence that the record's result supports, or nil.
func (r *Record) AsEvidence(session string, event ID) *Evidence {
	if r.Outcome != Acquired {
		return nil
	}
	evidence := &Evidence{
		ID:            NewID(),
		SessionID:     session,
		SourceEventID: event,
		ObservedAt:    FornaxTime(time.Now()),
		Provenance:    Term(ProvenancePrefix + r.Probe + ":FORNX-346"),
	}
	if r.CI != nil {
		evidence.Kind = ObservationKind
		evidence.Payload.ObservationPayload = r.observationPayload()
		return evidence
	}
	// Fornax would take the exit code for that of the whole command, at the commit in hand.
	if r.Probe != RerunTest || r.Command == nil || r.Narrowed() {
		return nil
	}
	evidence.Kind = ExitCodeKind
	evidence.Payload.ExitPayload = r.exitPayload()
	if evidence.Payload.ExitPayload == nil {
		return nil
	}
	return evidence
}

// exitPayload is nil unless some run's exit code tells the same story as the verdict: Fornax reads
// zero as a pass and anything else as a failure.
func (r *Record) exitPayload() *ExitPayload {
	for _, run := range r.Runs {
		code := -1 // Fornax's code for a signal
		if run.ExitCode != nil {
			code = *run.ExitCode
		}
		showsFailure := code != 0 && (run.Verdict == Fail || run.Verdict == Flaky)
		if r.Verdict != Pass && !showsFailure {
			continue
		}
		payload := &ExitPayload{Command: r.Command.Argv, ExitCode: code}
		if t := r.Tests; t != nil && (t.Runner == "pytest" || t.Runner == "cargo") {
			payload.TestSummary = &TestSummary{Format: t.Runner, Passed: t.Passed, Failed: t.Failed + t.Flaky}
		}
		return payload
	}
	return nil
}

func (r *Record) observationPayload() *ObservationPayload {
	seen := CIObservation{Kind: "ci_check_status", Repo: r.CI.Repository, CommitSHA: r.CI.Commit, Overall: "unknown"}
	switch {
	case r.Verdict == Pass:
		seen.Overall = "success"
	case r.Verdict == Fail:
		seen.Overall = "failure"
	case r.Reason == Pending:
		seen.Overall = "pending"
	}
	for _, check := range r.CI.Checks {
		if check.Counts() {
			seen.TotalCount++
		}
	}
	description := fmt.Sprintf("CI for %s@%s: %s", seen.Repo, seen.CommitSHA, r.Message)
	return &ObservationPayload{Description: description, Observation: seen}
}
