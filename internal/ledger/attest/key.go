package attest

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
)

const maxKeyFile = 1 << 20

// A KeyID is a public key's fingerprint, as ssh-keygen and DSSE write it.
type KeyID string

// A PublicKey checks signatures.
type PublicKey ed25519.PublicKey

// A Key signs ledger entries and attestations. Each has a prefix of its own in the signed bytes, so
// one cannot pass for the other.
type Key struct {
	private ed25519.PrivateKey
	PublicKey
}

// ID returns the key's fingerprint.
func (k PublicKey) ID() KeyID {
	id, _ := dsse.SHA256KeyID(ed25519.PublicKey(k)) // fails only for other kinds of key
	return KeyID(id)
}

// PEM returns the key as a PUBLIC KEY block.
func (k PublicKey) PEM() []byte {
	der, _ := x509.MarshalPKIXPublicKey(ed25519.PublicKey(k)) // fails only for other kinds of key
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
}

// Signed reports whether signature is this key's, of message.
func (k PublicKey) Signed(message, signature []byte) bool {
	return ed25519.Verify(ed25519.PublicKey(k), message, signature)
}

// Signature signs message.
func (k Key) Signature(message []byte) []byte { return ed25519.Sign(k.private, message) }

// KeyID implements dsse.Signer.
func (k Key) KeyID() (string, error) { return string(k.ID()), nil }

// Sign implements dsse.Signer.
func (k Key) Sign(_ context.Context, message []byte) ([]byte, error) {
	return k.Signature(message), nil
}

// LoadKey reads an Ed25519 key in PKCS #8 PEM.
func LoadKey(path string) (Key, error) {
	data, err := input.File(os.OpenFile, path, maxKeyFile)
	if err != nil {
		return Key{}, fmt.Errorf("signing key: %w", err)
	}
	text, err := input.Text(data)
	if err != nil {
		return Key{}, fmt.Errorf("signing key: %w", err)
	}
	private := privateKey(text)
	if private == nil {
		return Key{}, fmt.Errorf(
			"signing key %s is not an Ed25519 private key in PEM, as `openssl genpkey -algorithm ed25519` makes", path)
	}
	return Key{private: private, PublicKey: PublicKey(private.Public().(ed25519.PublicKey))}, nil
}

// privateKey is nil if text does not start with one.
func privateKey(text []byte) ed25519.PrivateKey {
	block, _ := pem.Decode(text)
	if block == nil {
		return nil
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
	private, _ := parsed.(ed25519.PrivateKey)
	return private
}

// SigningKey loads the key that the config names. If it names none, that is the home's default key,
// which is made if need be, so the home's private folder must exist.
func SigningKey(dir home.Dir, configured string) (Key, error) {
	if configured != "" {
		return LoadKey(configured)
	}
	return LoadOrMakeKey(dir.DefaultKey())
}

// LoadOrMakeKey is LoadKey, and makes the key if there is none. Of several that race, one wins.
func LoadOrMakeKey(path string) (Key, error) {
	if key, err := LoadKey(path); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	_, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return Key{}, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return Key{}, err
	}
	err = home.Create(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return Key{}, fmt.Errorf("signing key: %w", err)
	}
	return LoadKey(path)
}
