package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/ledger/attest"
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

const (
	maxSummary = 200
	// maxWritten bounds a new entry's record and output together. It is more than a redacted record
	// can be, and less than a line of an export.
	maxWritten = 2 * record.MaxSize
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

// An Entry is one link of the chain. Nothing in it is to be believed before it is checked.
type Entry struct {
	Version int `json:"version"`
	Header
	Signature []byte `json:"signature"`
	// Record is the record with its output left blank.
	Record json.RawMessage `json:"record"`
	output output
}

// message is the bytes that are signed and hashed: a label, then each field as a netstring.
func (h Header) message() []byte {
	fields := []string{
		strconv.FormatInt(h.Seq, 10),
		string(h.Prev),
		string(h.Kind),
		string(h.ID),
		strconv.FormatInt(h.StartedMS, 10),
		string(h.Probe),
		string(h.Verdict),
		string(h.Reason),
		string(h.Commit),
		h.Summary,
		string(h.RecordSHA256),
		string(h.OutputSHA256),
		string(h.KeyID),
	}
	message := []byte("fornax-acquire-exec ledger v1\n")
	for _, field := range fields {
		message = fmt.Appendf(message, "%d:%s,", len(field), field)
	}
	return message
}

// Hash is what the next entry's Prev must be.
func (h Header) Hash() record.Digest { return record.Sum(h.message()) }

// newEntry returns an entry that lacks only its place in the chain and its signature.
func newEntry(kind Kind, r *record.Record, key attest.KeyID) (*Entry, error) {
	blank, texts := r.WithoutOutput()
	text, err := termtext.JSON(blank)
	if err != nil {
		return nil, err
	}
	packed, measured, err := packOutput(texts)
	if err != nil {
		return nil, err
	}
	if int64(len(text))+measured.size > maxWritten {
		return nil, fmt.Errorf("the record is larger than the limit of %s", input.Size(maxWritten))
	}
	header := Header{
		Kind:         kind,
		ID:           r.ID,
		StartedMS:    r.StartedAt.UnixMilli(),
		Probe:        r.Probe,
		Verdict:      r.Verdict,
		Reason:       r.Reason,
		Commit:       r.Commit(),
		Summary:      termtext.Shorten(r.Summary(), maxSummary),
		RecordSHA256: record.Sum(text),
		OutputSHA256: measured.digest,
		KeyID:        key,
	}
	return &Entry{Version: version, Header: header, Record: text, output: packed}, nil
}

var (
	errRecordEdited = errors.New("its record was edited")
	errOutputEdited = errors.New("its output was edited")
)

// An UnknownKeyError says that an entry names a key that the reader was not given.
type UnknownKeyError struct{ Key attest.KeyID }

func (e UnknownKeyError) Error() string {
	return fmt.Sprintf("it names the key %s, which is not among those trusted; "+
		"if that was once yours, give its public half with --key", e.Key)
}

// checkRecord verifies the header and the record, but not the output.
func (e *Entry) checkRecord(ring attest.Keyring) error {
	key, trusted := ring[e.KeyID]
	switch {
	case e.Version != version:
		return fmt.Errorf("its format version %d is not known to this release", e.Version)
	case !trusted:
		return UnknownKeyError{e.KeyID}
	case !key.Signed(e.message(), e.Signature):
		return errors.New("its signature does not hold: it was edited or forged")
	case record.Sum(e.Record) != e.RecordSHA256:
		return errRecordEdited
	}
	return nil
}

// checkOutput returns the size of the output's JSON, if that is what the header says.
func (e *Entry) checkOutput() (int64, error) {
	if e.output.absent() {
		return 0, nil
	}
	measured, err := e.output.measure()
	if err != nil {
		return 0, fmt.Errorf("its output is damaged: %w", err)
	}
	if measured.digest != e.OutputSHA256 {
		return 0, errOutputEdited
	}
	return measured.size, nil
}

// check verifies the entry by itself, apart from its place in the chain.
func (e *Entry) check(ring attest.Keyring) *Break {
	if err := e.checkRecord(ring); err != nil {
		return e.broken(err)
	}
	_, err := e.checkOutput()
	if errors.Is(err, errOutputEdited) {
		return e.broken(err)
	}
	if err != nil {
		return unreadable(e.Seq, err)
	}
	return nil
}

func (e *Entry) pruned() bool { return e.output.absent() && e.OutputSHA256 != "" }

// open checks the entry, and then puts its record and output together again.
func (e *Entry) open(ring attest.Keyring) (*record.Record, error) {
	if broken := e.check(ring); broken != nil {
		return nil, broken
	}
	var r record.Record
	if err := json.Unmarshal(e.Record, &r); err != nil {
		return nil, e.broken(err)
	}
	if err := e.output.fill(r.Outputs()); err != nil {
		return nil, e.broken(err)
	}
	if e.pruned() {
		r.MarkOutputPruned()
	}
	return &r, nil
}

// A Break is an entry that does not hold.
type Break struct {
	Seq int64
	ID  record.ID // empty if it is not known
	Err error
}

func (e *Entry) broken(err error) *Break { return &Break{Seq: e.Seq, ID: e.ID, Err: err} }

func unreadable(seq int64, err error) *Break {
	return &Break{Seq: seq, Err: fmt.Errorf("it cannot be read: %w", err)}
}

func (b *Break) Error() string {
	if b.ID == "" {
		return fmt.Sprintf("entry %d: %v", b.Seq, b.Err)
	}
	return fmt.Sprintf("entry %d (attempt %s): %v", b.Seq, b.ID, b.Err)
}

func (b *Break) Unwrap() error { return b.Err }
