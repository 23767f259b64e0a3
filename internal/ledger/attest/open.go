package attest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

const maxSignatures = 16

var (
	errNotEnvelope = errors.New("not a DSSE envelope or a Sigstore bundle, as `fornax-acquire-exec attest` prints")
	// ErrEmpty is returned for a file with nothing in it.
	ErrEmpty = fmt.Errorf("empty, so %w", errNotEnvelope)

	errUnsigned = errors.New("no given key made this signature: the attestation was changed, or another key signed it")
	errForeign  = fmt.Errorf("the signature holds, but what it signs is not a %s record", document.Schema)
)

// An Envelope is an attestation whose signature has not been checked.
type Envelope struct {
	payloadType string
	payload     []byte
	signatures  []signature
}

type signature struct {
	KeyID KeyID  `json:"keyid"`
	Sig   string `json:"sig"`
}

type envelopeJSON struct {
	PayloadType string      `json:"payloadType"`
	Payload     onlyPayload `json:"payload"`
	// The decoder drops what does not fit an array, so millions of signatures take no memory.
	Signatures [maxSignatures + 1]*signature `json:"signatures"`
}

// An onlyPayload refuses to be given twice. The decoder would take the last member of that name, in any
// letter case, and another tool might believe the other.
type onlyPayload struct {
	given   bool
	decoded []byte
}

func (p *onlyPayload) UnmarshalText(text []byte) error {
	if p.given || len(text) == 0 {
		return errNotEnvelope
	}
	p.given = true
	p.decoded = decodeBase64(string(text))
	return nil
}

// Verified is the content of an envelope that a trusted key signed.
type Verified struct {
	Record *document.Record
	// Commit is the one at which the tree was clean, or empty. Ignored files may have lain beside it.
	Commit record.Commit
	Signer KeyID
}

// ReadFile reads the attestation in a file that the operator named: "-" is stdin, and a pipe will do.
func ReadFile(name string) (Envelope, error) {
	f, err := input.Stream(name)
	if err != nil {
		return Envelope{}, err
	}
	defer f.Close()
	return Read(f)
}

// Read reads a bare envelope or a bundle.
func Read(r io.Reader) (Envelope, error) {
	data, err := input.Bytes(r, maxEnvelope)
	if err != nil {
		return Envelope{}, err
	}
	text, err := input.Text(data)
	if err != nil {
		return Envelope{}, err
	}
	return parse(text)
}

func parse(text []byte) (Envelope, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return Envelope{}, ErrEmpty
	}
	var file struct {
		envelopeJSON
		Bundled envelopeJSON `json:"dsseEnvelope"`
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return Envelope{}, errNotEnvelope
	}
	if file.Payload.given == file.Bundled.Payload.given { // none, or two
		return Envelope{}, errNotEnvelope
	}
	found := file.envelopeJSON
	if file.Bundled.Payload.given {
		found = file.Bundled
	}
	if found.Signatures[maxSignatures] != nil {
		return Envelope{}, errNotEnvelope
	}
	envelope := Envelope{payloadType: found.PayloadType, payload: found.Payload.decoded}
	for _, s := range found.Signatures {
		if s != nil {
			envelope.signatures = append(envelope.signatures, *s)
		}
	}
	return envelope, nil
}

// decodeBase64 reads either of DSSE's alphabets. Damaged text gives nothing, which then matches no signature.
func decodeBase64(text string) []byte {
	data, _ := (&dsse.Envelope{Payload: text}).DecodeB64Payload()
	return data
}

// Open checks the envelope's signature and only then reads what it carries.
func (e Envelope) Open(ring Keyring) (Verified, error) {
	signer, signed := e.signer(ring)
	if !signed {
		return Verified{}, errUnsigned
	}
	verified, err := e.content()
	if err != nil {
		return Verified{}, err
	}
	verified.Signer = signer
	return verified, nil
}

// presuming names a key in each signature that names none. One host's large file would otherwise be
// hashed again for the key of every other host.
func (e Envelope) presuming(key KeyID) Envelope {
	e.signatures = slices.Clone(e.signatures)
	for i, s := range e.signatures {
		e.signatures[i].KeyID = cmp.Or(s.KeyID, key)
	}
	return e
}

// IsOurs reports whether the envelope carries a record, whoever signed it.
func (e Envelope) IsOurs() bool {
	_, err := e.content()
	return err == nil
}

// signer tries the key that each signature names, or every key if it names none.
func (e Envelope) signer(ring Keyring) (KeyID, bool) {
	message := dsse.PAE(e.payloadType, e.payload)
	for _, s := range e.signatures {
		sig := decodeBase64(s.Sig)
		candidates := ring
		if key, trusted := ring[s.KeyID]; trusted {
			candidates = Keyring{s.KeyID: key}
		} else if s.KeyID != "" {
			continue
		}
		for id, key := range candidates {
			if key.Signed(message, sig) {
				return id, true
			}
		}
	}
	return "", false
}

func (e Envelope) content() (Verified, error) {
	var s statement
	if e.payloadType != payloadType || json.Unmarshal(e.payload, &s) != nil {
		return Verified{}, errForeign
	}
	if s.Type != statementType || len(s.Subject) != 1 {
		return Verified{}, errForeign
	}
	r := s.record()
	if r == nil || r.Schema != document.Schema || !hasWholeSteps(r) {
		return Verified{}, errForeign
	}
	commit := s.Subject[0].Digest.GitCommit
	if commit == "" && CheckIgnored(r, nil) != nil {
		commit = r.ProvenCommit() // it was kept from tools that cannot weigh ignored files
	}
	return Verified{Record: r, Commit: commit}, nil
}

// record is nil if the predicate holds none.
func (s statement) record() *document.Record {
	switch s.PredicateType {
	case recordType:
		var r document.Record
		if json.Unmarshal(s.Predicate, &r) == nil {
			return &r
		}
	case testResultType:
		var result testResult
		if json.Unmarshal(s.Predicate, &result) == nil && len(result.Configuration) == 1 {
			return result.Configuration[0].Annotations.Record
		}
	}
	return nil
}

// hasWholeSteps is false for a step that is null or has steps of its own. No executor makes either.
func hasWholeSteps(r *document.Record) bool {
	return !slices.ContainsFunc(r.Steps, func(step *document.Record) bool { return step == nil || len(step.Steps) > 0 })
}
