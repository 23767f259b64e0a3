// Package document defines the JSON record of an attempt. docs/record.schema.json is its schema.
package document

import (
	"encoding/json"
	"slices"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// Schema names the record format.
const Schema record.Format = "fornax-acquire-exec/v1"

// MaxSize bounds the JSON of a redacted record, so that it can be stored, signed and read back.
const MaxSize = 64 << 20

// A Record says what one attempt asked for, what was decided and what was found.
type Record struct {
	Schema  record.Format  `json:"schema"`
	ID      record.ID      `json:"id"`
	Parent  record.ID      `json:"parent,omitempty"`
	Probe   record.Probe   `json:"probe"`
	Outcome record.Outcome `json:"outcome"`
	Verdict record.Verdict `json:"verdict"`
	Reason  record.Reason  `json:"reason,omitempty"`
	Basis   record.Basis   `json:"basis,omitempty"`
	Message string         `json:"message"`
	Hint    string         `json:"hint,omitempty"`
	// Recorded is false when the ledger, or Fornax's database, did not take the result.
	Recorded   bool      `json:"recorded"`
	StoreError string    `json:"store_error,omitempty"`
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`

	// Pruned lists the classes of text that the ledger has dropped from the record.
	Pruned []Prunable `json:"pruned,omitempty"`

	// Nonce is the asker's text, which ties the record to one request.
	Nonce record.Nonce `json:"nonce,omitempty"`
	// Plan is the digest of the Plan that the intent and the approval name.
	Plan record.Digest `json:"plan,omitempty"`

	Gates      record.Gates  `json:"gates"`
	Grant      *record.Grant `json:"grant,omitempty"`
	Approval   *Approval     `json:"approval,omitempty"`
	Invocation Invocation    `json:"invocation"`
	Executor   Executor      `json:"executor"`
	Config     *Config       `json:"config,omitempty"`
	Source     *Source       `json:"source,omitempty"`

	Command  *Command        `json:"command,omitempty"`
	Subject  *record.Subject `json:"subject,omitempty"`
	Prepared []Prepared      `json:"prepared,omitempty"`
	Services []Service       `json:"services,omitempty"`
	Runs     []record.Run    `json:"runs,omitempty"`
	Tests    *record.Tests   `json:"tests,omitempty"`
	CI       *CI             `json:"ci,omitempty"`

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

// An Approval is a provider's answer.
type Approval struct {
	Provider  record.Provider `json:"provider"`
	Decision  record.Decision `json:"decision"`
	DecidedAt time.Time       `json:"decided_at"`
	// Plan is the one that was asked about.
	Plan record.Digest `json:"plan,omitempty"`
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
	Path   string        `json:"path"`
	SHA256 record.Digest `json:"sha256"`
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
func (r *Record) AllRuns() []*record.Run {
	var runs []*record.Run
	for i := range r.Runs {
		runs = append(runs, &r.Runs[i])
	}
	for _, step := range r.Steps {
		runs = append(runs, step.AllRuns()...)
	}
	return runs
}

// Commit is the commit that the record is about, whether or not the tree was clean.
func (r *Record) Commit() record.Commit {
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
	case r.Probe == record.Sequence:
		return "rerun --from-repo"
	case r.Command != nil:
		return termtext.Command(r.Command.Argv)
	case r.CI != nil:
		return "ci " + r.CI.Target()
	}
	return termtext.Command(r.Invocation.Argv[min(1, len(r.Invocation.Argv)):])
}
