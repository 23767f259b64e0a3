// Package attest signs records as in-toto statements in DSSE envelopes, and verifies them.
package attest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// maxEnvelope is the size limit of an attestation.
const maxEnvelope = 256 << 20

// maxPayload leaves room in an attestation for base64 and for what surrounds the payload.
const maxPayload = maxEnvelope/4*3 - 4096

const (
	payloadType     = "application/vnd.in-toto+json"
	statementType   = "https://in-toto.io/Statement/v1"
	recordType      = "urn:fornax-acquire-exec:record:v1"
	testResultType  = "https://in-toto.io/attestation/test-result/v0.1"
	bundleMediaType = "application/vnd.dev.sigstore.bundle.v0.3+json"
)

// A Predicate is what a statement says of its subject.
type Predicate string

// The predicates.
const (
	WholeRecord Predicate = "record"
	TestResult  Predicate = "test-result"
)

// Predicates lists every Predicate.
var Predicates = []Predicate{WholeRecord, TestResult}

// A Form is a way to write an attestation. The zero Form is the whole record in a bare envelope.
type Form struct {
	Predicate Predicate
	// Bundle wraps the envelope as a Sigstore bundle.
	Bundle bool
	// Carry names the ignored paths in spite of which the statement is about the commit.
	Carry []string
}

type statement struct {
	Type          string          `json:"_type"`
	Subject       []subject       `json:"subject"`
	PredicateType string          `json:"predicateType"`
	Predicate     json.RawMessage `json:"predicate"`
}

type subject struct {
	Name   string `json:"name"`
	Digest digest `json:"digest"`
}

type digest struct {
	GitCommit record.Commit `json:"gitCommit,omitempty"`
	SHA256    record.Digest `json:"sha256,omitempty"`
}

type bundle struct {
	MediaType string `json:"mediaType"`
	Material  struct {
		PublicKey struct {
			Hint KeyID `json:"hint"`
		} `json:"publicKey"`
	} `json:"verificationMaterial"`
	Envelope *dsse.Envelope `json:"dsseEnvelope"`
}

// Seal returns the attestation of a record, as one line of JSON.
func Seal(r *document.Record, key Key, form Form) ([]byte, error) {
	payload, err := payloadWithin(maxPayload, r, form)
	if err != nil {
		return nil, err
	}
	signer, err := dsse.NewEnvelopeSigner(key)
	if err != nil {
		return nil, err
	}
	envelope, err := signer.SignPayload(context.Background(), payloadType, payload)
	if err != nil {
		return nil, err
	}
	if !form.Bundle {
		return json.Marshal(envelope)
	}
	wrapped := bundle{MediaType: bundleMediaType, Envelope: envelope}
	wrapped.Material.PublicKey.Hint = key.ID()
	return json.Marshal(wrapped)
}

// payloadWithin leaves out the record's output sooner than write what could not be read back.
func payloadWithin(limit int, r *document.Record, form Form) ([]byte, error) {
	for _, candidate := range []*document.Record{r, withoutOutput(r)} {
		s, err := newStatement(candidate, form)
		if err != nil {
			return nil, err
		}
		if len(s.Predicate) > limit {
			continue
		}
		return termtext.JSON(s)
	}
	return nil, errors.New("even without its output, the record does not fit the limit of " + input.Size(maxEnvelope))
}

func newStatement(r *document.Record, form Form) (statement, error) {
	s := statement{Type: statementType}
	var err error
	switch form.Predicate {
	case WholeRecord, "":
		s.PredicateType = recordType
		s.Predicate, err = termtext.JSON(r)
	case TestResult:
		s.PredicateType = testResultType
		s.Predicate, err = testResultOf(r, form.Carry)
	default:
		err = fmt.Errorf("there is no predicate %q", form.Predicate)
	}
	if err != nil {
		return statement{}, err
	}
	// Other tools check only the subject, so it is the commit only if nothing else could have taken part.
	if commit := r.ProvenCommit(); commit != "" && CheckIgnored(r, form.Carry) == nil {
		s.Subject = []subject{{Name: "commit", Digest: digest{GitCommit: commit}}}
	} else {
		s.Subject = []subject{{Name: "record", Digest: digest{SHA256: record.Sum(s.Predicate)}}}
	}
	return s, nil
}

// withoutOutput returns a copy of a record with nothing that its commands printed, but for the failures' excerpts.
func withoutOutput(r *document.Record) *document.Record {
	slim, texts := r.WithoutOutput()
	if slices.ContainsFunc(texts, func(text record.Masked) bool { return text != "" }) {
		slim.MarkOutputPruned()
	}
	return slim
}
