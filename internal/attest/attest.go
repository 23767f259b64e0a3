// Package attest signs records as in-toto statements in DSSE envelopes, and verifies them.
package attest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// MaxEnvelope is the size limit of an attestation.
const MaxEnvelope = 256 << 20

const (
	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
	predicateType = "urn:fornax-acquire-exec:record:v1"
	maxSignatures = 16
)

type statement struct {
	Type          string          `json:"_type"`
	Subject       []subject       `json:"subject"`
	PredicateType string          `json:"predicateType"`
	Predicate     json.RawMessage `json:"predicate"`
}

type subject struct {
	Name   string `json:"name"`
	Digest struct {
		GitCommit record.Commit `json:"gitCommit,omitempty"`
		SHA256    record.Digest `json:"sha256,omitempty"`
	} `json:"digest"`
}

// provenCommit is the commit that a record speaks for: not one whose tree had been changed.
func provenCommit(r *record.Record) record.Commit {
	commit := r.Commit()
	dirty := r.Subject != nil && (r.Subject.Dirty == nil || *r.Subject.Dirty)
	if dirty || !commit.Full() || slices.ContainsFunc(r.Steps, func(step *record.Record) bool { return provenCommit(step) != commit }) {
		return ""
	}
	return commit
}

// Seal returns the envelope for a record, as one line of JSON.
func Seal(r *record.Record, key Key) ([]byte, error) {
	predicate, err := termtext.JSON(r)
	if err != nil {
		return nil, err
	}
	about := subject{Name: "commit"}
	if about.Digest.GitCommit = provenCommit(r); about.Digest.GitCommit == "" {
		about.Name, about.Digest.SHA256 = "record", record.Sum(predicate)
	}
	payload, err := termtext.JSON(statement{statementType, []subject{about}, predicateType, predicate})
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
	return json.Marshal(envelope)
}

// ErrNotEnvelope is returned for a file that is not an attestation at all.
var ErrNotEnvelope = errors.New("not a DSSE envelope, as `fornax-acquire-exec attest` prints")

// Verified is the content of an envelope that a trusted key signed.
type Verified struct {
	Record *record.Record
	// Commit is the statement's subject, or empty when the subject is the record itself.
	Commit record.Commit
}

// Open checks an envelope's signature and only then reads what it carries.
func Open(data []byte, ring Keyring) (Verified, error) {
	var envelope dsse.Envelope
	if err := json.Unmarshal(data, &envelope); err != nil || envelope.Payload == "" || len(envelope.Signatures) > maxSignatures {
		return Verified{}, ErrNotEnvelope
	}
	var keys []dsse.Verifier
	for _, key := range ring {
		keys = append(keys, key)
	}
	verifier, err := dsse.NewEnvelopeVerifier(keys...)
	if err != nil {
		return Verified{}, err
	}
	_, payload, err := verifier.VerifyAndDecode(context.Background(), &envelope)
	if err != nil {
		return Verified{}, errors.New("no given key made this signature: the attestation was changed, or another key signed it")
	}
	var s statement
	var r record.Record
	if envelope.PayloadType != payloadType || json.Unmarshal(payload, &s) != nil || s.Type != statementType ||
		s.PredicateType != predicateType || len(s.Subject) != 1 || json.Unmarshal(s.Predicate, &r) != nil || r.Schema != record.Schema {
		return Verified{}, fmt.Errorf("the signature holds, but what it signs is not a %s record", record.Schema)
	}
	return Verified{&r, s.Subject[0].Digest.GitCommit}, nil
}
