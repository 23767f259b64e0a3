package document

import (
	"time"

	"fornax-acquire-exec/internal/record"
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
	ID            record.ID `json:"id"`
	SessionID     string    `json:"session_id"`
	SourceEventID record.ID `json:"source_event_id"`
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
	Format record.Runner `json:"format"`
	Passed int           `json:"passed"`
	Failed int           `json:"failed"`
}

// ObservationPayload is the payload of a CI query.
type ObservationPayload struct {
	Description string        `json:"description"`
	Observation CIObservation `json:"observation"`
}

// CIObservation is Fornax's ci_check_status.
type CIObservation struct {
	Kind       Term          `json:"observation_kind"`
	Repo       string        `json:"repo"`
	CommitSHA  record.Commit `json:"commit_sha"`
	TotalCount int           `json:"total_count"`
	Overall    Term          `json:"overall"`
}
