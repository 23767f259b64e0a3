// Package record defines the JSON record of an attempt. docs/record.schema.json is its schema.
package record

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"

	"fornax-acquire-exec/internal/termtext"
)

// Schema names the record format.
const Schema Format = "fornax-acquire-exec/v1"

// Types for text that we made or validated. Redact leaves these alone and masks every plain string.
type (
	// Format is the name of a record format.
	Format string
	// ID is a lower-case UUID.
	ID string
	// Digest is a SHA-256 in lower-case hex.
	Digest string
	// Masked is text that has already been through the redactor.
	Masked string
)

// MaxSize bounds the JSON of a redacted record, so that it can be stored, signed and read back.
const MaxSize = 64 << 20

// Sum returns the Digest of data.
func Sum(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}

// NewID returns an ID that sorts by time.
func NewID() ID { return ID(uuid.Must(uuid.NewV7()).String()) }

// A Probe is a way of finding out.
type Probe string

// The probes.
const (
	RerunTest     Probe = "rerun_test"
	QueryCIStatus Probe = "query_ci_status"
	Sequence      Probe = "sequence"
	Bisect        Probe = "bisect"
	Review        Probe = "review"
	Diagnose      Probe = "diagnose"
)

// Probes lists every Probe.
var Probes = []Probe{RerunTest, QueryCIStatus, Sequence, Bisect, Review, Diagnose}

// TestsOneTree reports whether a record's runs and tests are those of its subject. A bisect's are of many commits,
// and a diagnosis's are those of a run that was chosen because it failed.
func (p Probe) TestsOneTree() bool { return p == RerunTest || p == Review }

// A Record says what one attempt asked for, what was decided and what was found.
type Record struct {
	Schema  Format  `json:"schema"`
	ID      ID      `json:"id"`
	Parent  ID      `json:"parent,omitempty"`
	Probe   Probe   `json:"probe"`
	Outcome Outcome `json:"outcome"`
	Verdict Verdict `json:"verdict"`
	Reason  Reason  `json:"reason,omitempty"`
	Basis   Basis   `json:"basis,omitempty"`
	Message string  `json:"message"`
	Hint    string  `json:"hint,omitempty"`
	// Recorded is false when the ledger, or Fornax's database, did not take the result.
	Recorded   bool      `json:"recorded"`
	StoreError string    `json:"store_error,omitempty"`
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`

	// Pruned lists the classes of text that the ledger has dropped from the record.
	Pruned []Prunable `json:"pruned,omitempty"`

	// Nonce is the asker's text, which ties the record to one request.
	Nonce Nonce `json:"nonce,omitempty"`
	// Plan is the digest of the Plan that the intent and the approval name.
	Plan Digest `json:"plan,omitempty"`

	Gates      Gates      `json:"gates"`
	Grant      *Grant     `json:"grant,omitempty"`
	Approval   *Approval  `json:"approval,omitempty"`
	Invocation Invocation `json:"invocation"`
	Executor   Executor   `json:"executor"`
	Config     *Config    `json:"config,omitempty"`
	Source     *Source    `json:"source,omitempty"`

	Command  *Command   `json:"command,omitempty"`
	Subject  *Subject   `json:"subject,omitempty"`
	Prepared []Prepared `json:"prepared,omitempty"`
	Services []Service  `json:"services,omitempty"`
	Runs     []Run      `json:"runs,omitempty"`
	Tests    *Tests     `json:"tests,omitempty"`
	CI       *CI        `json:"ci,omitempty"`

	Comparison *Comparison   `json:"comparison,omitempty"`
	Review     *ChangeReview `json:"review,omitempty"`
	Bisect     *Bisection    `json:"bisect,omitempty"`
	Diagnosis  []Diagnosis   `json:"diagnosis,omitempty"`

	Artifacts []Artifact `json:"artifacts,omitempty"`
	// ArtifactsLeft are files that matched and did not come out.
	ArtifactsLeft []LeftArtifact `json:"artifacts_left,omitempty"`

	Sequence    string    `json:"sequence,omitempty"`
	Steps       []*Record `json:"steps,omitempty"`
	Suggestions []string  `json:"suggestions,omitempty"`

	Evidence    *Evidence       `json:"evidence,omitempty"`
	Fornax      *Fornax         `json:"fornax,omitempty"`
	FusedBefore json.RawMessage `json:"fused_before,omitempty"`
	FusedAfter  json.RawMessage `json:"fused_after,omitempty"`
}

// A Provider is a source of approvals.
type Provider string

// The providers.
const (
	NoProvider       Provider = "none"
	TerminalProvider Provider = "terminal"
	CommandProvider  Provider = "command"
	AutoProvider     Provider = "auto"
)

// An Approval is a provider's answer.
type Approval struct {
	Provider  Provider  `json:"provider"`
	Decision  Decision  `json:"decision"`
	DecidedAt time.Time `json:"decided_at"`
	// Plan is the one that was asked about.
	Plan Digest `json:"plan,omitempty"`
}

// Invocation says who asked for what, and where.
type Invocation struct {
	Argv            []string `json:"argv"`
	Cwd             string   `json:"cwd"`
	Host            string   `json:"host"`
	User            string   `json:"user"`
	UID             int      `json:"uid"`
	SudoUser        string   `json:"sudo_user,omitempty"`
	DryRun          bool     `json:"dry_run,omitempty"`
	TrustRepoConfig bool     `json:"trust_repo_config,omitempty"`
}

// Executor identifies the build that made the record.
type Executor struct {
	Version string `json:"version"`
	Commit  string `json:"commit"`
}

// Config identifies the configuration that was in force.
type Config struct {
	Path   string `json:"path"`
	SHA256 Digest `json:"sha256"`
}

// Source names the evidence row that supplied the command or the commit.
type Source struct {
	EvidenceID string `json:"evidence_id,omitempty"`
	Row        int    `json:"row,omitempty"` // counted from 1
	Skipped    int    `json:"skipped"`
}

// A FornaxStep is a part of handing a result to Fornax.
type FornaxStep string

// The steps that follow the probe.
const (
	StoreStep    FornaxStep = "store"
	ReverifyStep FornaxStep = "reverify"
)

// Fornax ties an attempt to a claim.
type Fornax struct {
	Claim      string     `json:"claim"`
	Session    string     `json:"session"`
	Rank       int        `json:"rank,omitempty"`
	Kind       string     `json:"kind,omitempty"`
	FailedStep FornaxStep `json:"failed_step,omitempty"`
	Error      string     `json:"error,omitempty"`
}

// Parts returns the record and then its steps.
func (r *Record) Parts() []*Record { return slices.Concat([]*Record{r}, r.Steps) }

// Narrowed reports whether the record is of only some of its command's tests.
func (r *Record) Narrowed() bool { return r.Command != nil && len(r.Command.Only) > 0 }

// AllRuns returns the record's runs and then those of its steps.
func (r *Record) AllRuns() []*Run {
	var runs []*Run
	for i := range r.Runs {
		runs = append(runs, &r.Runs[i])
	}
	for _, step := range r.Steps {
		runs = append(runs, step.AllRuns()...)
	}
	return runs
}

// Commit is the commit that the record is about, whether or not the tree was clean.
func (r *Record) Commit() Commit {
	switch {
	case r.CI != nil:
		return r.CI.Commit
	case r.Subject != nil:
		return r.Subject.Commit
	case len(r.Steps) > 0:
		return r.Steps[0].Commit()
	}
	return ""
}

// Summary says in a few words what the attempt was about.
func (r *Record) Summary() string {
	switch {
	case r.Sequence != "":
		return "run " + termtext.Word(r.Sequence)
	case r.Probe == Sequence:
		return "rerun --from-repo"
	case r.Command != nil:
		return termtext.Command(r.Command.Argv)
	case r.CI != nil:
		return "ci " + r.CI.Target()
	}
	return termtext.Command(r.Invocation.Argv[min(1, len(r.Invocation.Argv)):])
}
