package attest

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"

	"fornax-acquire-exec/internal/input"
)

// A Keyring is the public keys that a verifier trusts.
type Keyring map[KeyID]PublicKey

// LoadKeyring reads every public key in the named PEM files.
func LoadKeyring(paths []string) (Keyring, error) {
	ring := Keyring{}
	for _, path := range paths {
		keys, err := loadPublicKeys(path)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			ring[key.ID()] = key
		}
	}
	return ring, nil
}

// loadPublicKeys returns one key or more.
func loadPublicKeys(path string) ([]PublicKey, error) {
	text, err := input.StreamText(path, maxKeyFile)
	if err != nil {
		return nil, fmt.Errorf("--key: %w", err)
	}
	keys := publicKeys(text)
	if keys == nil {
		return nil, fmt.Errorf("--key: %s is not Ed25519 public keys in PEM, as `fornax-acquire-exec key` prints", path)
	}
	return keys, nil
}

// publicKeys is nil if text has no PEM block, or one of another kind.
func publicKeys(text []byte) []PublicKey {
	var keys []PublicKey
	for {
		block, rest := pem.Decode(text)
		if block == nil {
			return keys
		}
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		key, ok := parsed.(ed25519.PublicKey)
		if !ok {
			return nil
		}
		keys = append(keys, PublicKey(key))
		text = rest
	}
}
