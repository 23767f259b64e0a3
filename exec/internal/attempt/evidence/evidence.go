// Package evidence picks a command or a commit out of Fornax evidence. All of it is untrusted: a
// command is taken only as an argv array, and a repository named in it is never read.
package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// MaxFile is the size limit of an evidence file.
const MaxFile = 64 << 20

// maxRows is more than MaxFile can hold of Fornax's rows.
const maxRows = 1_000_000

// A Row is as much of an evidence object as we read. Fornax's adapters add keys of their own, so
// unknown ones are ignored.
type Row struct {
	ID         string          `json:"id"`
	Kind       document.Term   `json:"kind"`
	ObservedAt string          `json:"observed_at"`
	Provenance string          `json:"provenance"`
	Purged     bool            `json:"evidence_purged"`
	Payload    json.RawMessage `json:"payload"`
	// The two bare forms.
	Command   json.RawMessage `json:"command"`
	CommitSHA json.RawMessage `json:"commit_sha"`
}

// A Picker finds the newest row that has a probe's target.
type Picker struct {
	Probe  record.Probe
	Source document.Source
	// Target is the winning row's command or commit_sha, or nil while there is none.
	Target json.RawMessage
	rows   int
	newest time.Time
}

// Skip counts a row that cannot be used.
func (p *Picker) Skip() {
	p.rows++
	p.Source.Skipped++
}

// Offer considers the next row. Of two with the same time, the later wins.
func (p *Picker) Offer(row Row) {
	target, err := row.target(p.Probe)
	if err != nil {
		p.Skip()
		return
	}
	if target == nil {
		p.rows++
		return
	}
	at, err := row.observed()
	if err != nil {
		p.Skip()
		return
	}
	p.rows++
	if p.Target != nil && at.Before(p.newest) {
		return
	}
	p.Target = target
	p.newest = at
	p.Source.EvidenceID = row.ID
	p.Source.Row = p.rows
}

// observed is the zero time for a row that gives none.
func (r Row) observed() (time.Time, error) {
	if r.ObservedAt == "" {
		return time.Time{}, nil
	}
	return time.Parse(time.RFC3339Nano, r.ObservedAt)
}

// KindFor is the kind of row that can hold a probe's target.
func KindFor(probe record.Probe) document.Term {
	if probe == record.RerunTest {
		return document.ExitCodeKind
	}
	return document.ObservationKind
}

var errUnusable = errors.New("our own row, or a purged one")

// target is nil for a row about something else.
func (r Row) target(probe record.Probe) (json.RawMessage, error) {
	switch {
	case r.Kind == "" && probe == record.RerunTest:
		return r.Command, nil
	case r.Kind == "":
		return r.CommitSHA, nil
	case r.Kind != KindFor(probe):
		return nil, nil
	}
	var payload struct {
		Expired     bool            `json:"evidence_expired"`
		Command     json.RawMessage `json:"command"`
		Observation struct {
			Kind      string          `json:"observation_kind"`
			CommitSHA json.RawMessage `json:"commit_sha"`
		} `json:"observation"`
	}
	if err := json.Unmarshal(r.Payload, &payload); err != nil {
		return nil, err
	}
	switch seen := payload.Observation; {
	case r.Purged || payload.Expired || strings.HasPrefix(r.Provenance, document.ProvenancePrefix):
		return nil, errUnusable
	case probe == record.RerunTest && payload.Command == nil:
		// The newest run is still the one in question: an older command must not stand in for it.
		return json.RawMessage("null"), nil
	case probe == record.RerunTest:
		return payload.Command, nil
	case seen.Kind == "vcs_operation" && string(seen.CommitSHA) != "null":
		return seen.CommitSHA, nil
	}
	return nil, nil
}

// Read offers every row of text: one object, an array of them, or JSON Lines.
func (p *Picker) Read(text []byte) error {
	dec := json.NewDecoder(bytes.NewReader(text))
	array := bytes.HasPrefix(bytes.TrimSpace(text), []byte("["))
	if array {
		if !json.Valid(text) {
			return syntaxError(text, json.Unmarshal(text, new(json.RawMessage)))
		}
		if _, err := dec.Token(); err != nil {
			return err
		}
	}
	for !array || dec.More() {
		var row Row
		err := dec.Decode(&row)
		if errors.Is(err, io.EOF) {
			break
		}
		if p.rows == maxRows {
			return fmt.Errorf("it has more rows than the limit of %d", maxRows)
		}
		if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
			p.Skip()
			continue
		}
		if err != nil {
			return fmt.Errorf("row %d is not valid JSON: %w", p.rows+1, err)
		}
		// Skipping the row could let an older command stand in for it.
		if _, err := row.observed(); err != nil && row.Kind == KindFor(p.Probe) {
			return fmt.Errorf("row %d: observed_at %.64q is not an RFC 3339 time such as 2026-01-02T03:04:05+00:00",
				p.rows+1, row.ObservedAt)
		}
		p.Offer(row)
	}
	return nil
}

func syntaxError(text []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := text[:min(int(syntax.Offset), len(text))]
		return fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(before, []byte("\n")), err)
	}
	return err
}

// Wanted describes the row that the picker looks for.
func (p *Picker) Wanted() string {
	if p.Probe == record.RerunTest {
		return "exit_code row with a command"
	}
	return "vcs_operation row with a commit_sha"
}

// Argv is the target as an argv array. A string is refused and never split.
func (p *Picker) Argv() ([]string, error) {
	const hint = "give the words yourself, after --: for example -- go test ./..."
	if bytes.HasPrefix(p.Target, []byte(`"`)) {
		return nil, record.Because(record.CommandNotArgv,
			"the command in the evidence is a string, and untrusted text is never split into words").Try(hint)
	}
	if input.CountValues(p.Target) > grants.MaxWords {
		return nil, record.Because(record.CommandTooLong,
			"the command in the evidence is past the limit of %d words", grants.MaxWords)
	}
	var words []*string
	if err := json.Unmarshal(p.Target, &words); err != nil || words == nil || slices.Contains(words, nil) {
		return nil, record.Because(record.CommandNotArgv,
			"the command in the evidence is not an array of strings").Try(hint)
	}
	argv := make([]string, len(words))
	for i, word := range words {
		argv[i] = *word
	}
	return argv, nil
}

// Commit is the target as a commit SHA.
func (p *Picker) Commit() (record.Commit, error) {
	var sha string
	if err := json.Unmarshal(p.Target, &sha); err == nil {
		if commit, ok := record.ParseCommit(sha); ok {
			return commit, nil
		}
	}
	return "", record.Because(record.BadCommit, "the commit_sha in the evidence is not 7 to 64 lower-case hex digits").
		Try("give the commit yourself with --commit SHA")
}
