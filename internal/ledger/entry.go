package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/prunable"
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
	// maxWritten bounds a new entry's record and parts together. It is more than a redacted record
	// can be, and less than a line of an export.
	maxWritten = 2 * document.MaxSize
)

// A Header is the signed part of an entry. It binds the rest by digest.
type Header struct {
	Version      int            `json:"version"`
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
	NamesSHA256  record.Digest  `json:"names_sha256,omitempty"` // since version 2
}

// An Entry is one link of the chain. Nothing in it is to be believed before it is checked.
type Entry struct {
	Header
	Signature []byte `json:"signature"`
	// Record is the record without the text that the parts hold.
	Record json.RawMessage `json:"record"`
	output part
	names  part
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
	if h.Version > 1 {
		fields = append(fields, string(h.NamesSHA256))
	}
	message := fmt.Appendf(nil, "fornax-acquire-exec ledger v%d\n", h.Version)
	for _, field := range fields {
		message = fmt.Appendf(message, "%d:%s,", len(field), field)
	}
	return message
}

// Hash is what the next entry's Prev must be.
func (h Header) Hash() record.Digest { return record.Sum(h.message()) }

// newEntry returns an entry that lacks only its place in the chain and its signature.
func newEntry(kind Kind, r *document.Record, key attest.KeyID) (*Entry, error) {
	rest, texts := prunable.Split(r)
	text, err := termtext.JSON(rest)
	if err != nil {
		return nil, err
	}
	output, ofOutput, err := pack(texts[document.Output])
	if err != nil {
		return nil, err
	}
	names, ofNames, err := pack(texts[document.Names])
	if err != nil {
		return nil, err
	}
	if int64(len(text))+ofOutput.size+ofNames.size > maxWritten {
		return nil, fmt.Errorf("the record is larger than the limit of %s", input.Size(maxWritten))
	}
	header := Header{
		Version:      version,
		Kind:         kind,
		ID:           r.ID,
		StartedMS:    r.StartedAt.UnixMilli(),
		Probe:        r.Probe,
		Verdict:      r.Verdict,
		Reason:       r.Reason,
		Commit:       r.Commit(),
		Summary:      termtext.Shorten(r.Summary(), maxSummary),
		RecordSHA256: record.Sum(text),
		OutputSHA256: ofOutput.digest,
		NamesSHA256:  ofNames.digest,
		KeyID:        key,
	}
	return &Entry{Header: header, Record: text, output: output, names: names}, nil
}

var (
	errRecordEdited = errors.New("its record was edited")
	errEdited       = errors.New("was edited")
)

// An UnknownKeyError says that an entry names a key that the reader was not given.
type UnknownKeyError struct{ Key attest.KeyID }

func (e UnknownKeyError) Error() string {
	return fmt.Sprintf("it names the key %s, which is not among those trusted; "+
		"if that was once yours, give its public half with --key", e.Key)
}

// checkRecord verifies the header and the record, but not the parts.
func (e *Entry) checkRecord(ring attest.Keyring) error {
	key, trusted := ring[e.KeyID]
	switch {
	case e.Version < 1 || e.Version > version:
		return fmt.Errorf("its format version %d is not known to this release", e.Version)
	case e.Version == 1 && e.NamesSHA256 != "":
		return errors.New("it has a digest of names, which version 1 does not sign: it was edited")
	case !trusted:
		return UnknownKeyError{e.KeyID}
	case !key.Signed(e.message(), e.Signature):
		return errors.New("its signature does not hold: it was edited or forged")
	case record.Sum(e.Record) != e.RecordSHA256:
		return errRecordEdited
	}
	return nil
}

// checkParts fails unless each part that is there is what the header says.
func (e *Entry) checkParts() error {
	if _, err := e.output.check(document.Output, e.OutputSHA256); err != nil {
		return err
	}
	_, err := e.names.check(document.Names, e.NamesSHA256)
	return err
}

// check verifies the entry by itself, apart from its place in the chain.
func (e *Entry) check(ring attest.Keyring) *Break {
	if err := e.checkRecord(ring); err != nil {
		return e.broken(err)
	}
	err := e.checkParts()
	if errors.Is(err, errEdited) {
		return e.broken(err)
	}
	if err != nil {
		return unreadable(e.Seq, err)
	}
	return nil
}

// pruned lists the parts that were signed and are gone.
func (e *Entry) pruned() []document.Prunable {
	var classes []document.Prunable
	if e.output.absent() && e.OutputSHA256 != "" {
		classes = append(classes, document.Output)
	}
	if e.names.absent() && e.NamesSHA256 != "" {
		classes = append(classes, document.Names)
	}
	return classes
}

// open checks the entry, and then puts its record and parts together again.
func (e *Entry) open(ring attest.Keyring) (*document.Record, error) {
	if broken := e.check(ring); broken != nil {
		return nil, broken
	}
	r, err := e.join()
	if err != nil {
		return nil, e.broken(err)
	}
	return r, nil
}

func (e *Entry) join() (*document.Record, error) {
	var r document.Record
	if err := json.Unmarshal(e.Record, &r); err != nil {
		return nil, err
	}
	if e.Version == 1 {
		if e.pruned() != nil {
			r.MarkOutputPruned()
		}
		return &r, e.output.fill(r.Outputs())
	}
	texts := map[prunable.Pointer]record.Masked{}
	if err := errors.Join(e.output.addTo(texts), e.names.addTo(texts)); err != nil {
		return nil, err
	}
	return prunable.Join(&r, texts, e.pruned()), nil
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
