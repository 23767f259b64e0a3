package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// A Kind says at which point of an attempt an entry was written.
type Kind string

// An attempt that may have a side effect writes an Intent first. Every attempt ends with a Result.
const (
	Intent Kind = "intent"
	Result Kind = "result"
)

// A Header is the signed part of an entry. It binds the rest by digest.
type Header struct {
	Seq          int64          `json:"seq"`
	Prev         record.Digest  `json:"prev"`
	Kind         Kind           `json:"kind"`
	ID           record.ID      `json:"id"`
	StartedMS    int64          `json:"started_ms"`
	Probe        record.Probe   `json:"probe"`
	Verdict      record.Verdict `json:"verdict"`
	Reason       record.Reason  `json:"reason"`
	Commit       record.Commit  `json:"commit"`
	Summary      string         `json:"summary"`
	RecordSHA256 record.Digest  `json:"record_sha256"`
	OutputSHA256 record.Digest  `json:"output_sha256"`
	KeyID        attest.KeyID   `json:"key_id"`
}

// An Entry is one link of the chain, and one line of an export.
type Entry struct {
	Version int `json:"version"`
	Header
	Signature []byte `json:"signature"`
	// Record is the record with its runs' output left blank.
	Record json.RawMessage `json:"record"`
	// Output is the array of those outputs. It is absent when there was none or it was pruned.
	Output json.RawMessage `json:"output,omitempty"`
}

// message is the bytes that are signed and hashed: a label, then each field as a netstring.
func (h Header) message() []byte {
	message := []byte("fornax-acquire-exec ledger v1\n")
	for _, field := range []string{
		strconv.FormatInt(h.Seq, 10), string(h.Prev), string(h.Kind), string(h.ID), strconv.FormatInt(h.StartedMS, 10),
		string(h.Probe), string(h.Verdict), string(h.Reason), string(h.Commit), h.Summary,
		string(h.RecordSHA256), string(h.OutputSHA256), string(h.KeyID),
	} {
		message = fmt.Appendf(message, "%d:%s,", len(field), field)
	}
	return message
}

// Hash is what the next entry's Prev must be.
func (h Header) Hash() record.Digest { return record.Sum(h.message()) }

func newEntry(kind Kind, r *record.Record) (*Entry, error) {
	e := &Entry{Version: version, Header: Header{
		Kind: kind, ID: r.ID, StartedMS: r.StartedAt.UnixMilli(), Probe: r.Probe,
		Verdict: r.Verdict, Reason: r.Reason, Commit: r.Commit(), Summary: termtext.Shorten(r.Summary(), 200),
	}}
	runs := r.AllRuns()
	outputs, size := make([]record.Masked, len(runs)), 0
	for i, run := range runs {
		size += len(run.Output)
		outputs[i], run.Output = run.Output, ""
		defer func() { run.Output = outputs[i] }()
	}
	var err error
	if e.Record, err = termtext.JSON(r); err != nil {
		return nil, err
	}
	e.RecordSHA256 = record.Sum(e.Record)
	if size > 0 {
		e.Output, err = termtext.JSON(outputs)
		e.OutputSHA256 = record.Sum(e.Output)
	}
	return e, err
}

func (e *Entry) pruned() bool { return e.Output == nil && e.OutputSHA256 != "" }

// Check verifies the entry by itself, apart from its place in the chain.
func (e *Entry) Check(ring attest.Keyring) error {
	key, trusted := ring[e.KeyID]
	switch {
	case e.Version != version:
		return fmt.Errorf("its format version %d is not known to this release", e.Version)
	case !trusted:
		return fmt.Errorf("it names the key %s, which is not among those trusted", e.KeyID)
	case !key.Signed(e.message(), e.Signature):
		return errors.New("its signature does not hold: it was edited or forged")
	}
	return e.checkContent()
}

func (e *Entry) checkContent() error {
	if record.Sum(e.Record) != e.RecordSHA256 {
		return errors.New("its record was edited")
	}
	if e.Output != nil && record.Sum(e.Output) != e.OutputSHA256 {
		return errors.New("its output was edited")
	}
	return nil
}

// Whole puts the record and its output together again.
func (e *Entry) Whole() (*record.Record, error) {
	var r record.Record
	var outputs []record.Masked
	err := errors.Join(e.checkContent(), json.Unmarshal(e.Record, &r))
	if err == nil && e.Output != nil {
		err = json.Unmarshal(e.Output, &outputs)
	}
	if err != nil {
		return nil, &Break{e.Seq, e.ID, err}
	}
	for i, run := range r.AllRuns() {
		if i < len(outputs) {
			run.Output = outputs[i]
		}
		run.OutputPruned = e.pruned()
	}
	return &r, nil
}
