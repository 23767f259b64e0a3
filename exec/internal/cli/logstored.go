package cli

import (
	"errors"
	"fmt"
	"io/fs"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// storedRecord returns the finished attempt that id names, if one of this home's keys signed it.
// An id is a unique prefix, or "last". The error carries its exit code.
func storedRecord(id string) (*document.Record, error) {
	attempt, err := storedAttempt(id, nil)
	if err != nil {
		return nil, err
	}
	if attempt.Running {
		return nil, fmt.Errorf("attempt %s is still running", attempt.Record.ID)
	}
	return attempt.Record, nil
}

// storedAttempt trusts the public keys in keyFiles or, if there are none, this home's own.
func storedAttempt(id string, keyFiles []string) (ledger.Attempt, error) {
	ring, err := trustedKeys(keyFiles)
	if err != nil {
		return ledger.Attempt{}, err
	}
	var attempt ledger.Attempt
	err = withLedger(func(l *ledger.Reader) (err error) {
		attempt, err = l.Attempt(id, ring)
		return err
	})
	return attempt, err
}

// trustedKeys reads the public keys in files. With no files, it gives the public halves of the default
// key and of the configured one. One of them is enough, so that the log can be read when the config
// is the trouble.
func trustedKeys(files []string) (attest.Keyring, error) {
	if len(files) > 0 {
		ring, err := attest.LoadKeyring(files)
		if err != nil {
			return nil, invalid("%w", err)
		}
		return ring, nil
	}
	dir, err := home.Locate()
	if err != nil {
		return nil, err
	}
	ring := attest.Keyring{}
	trouble := addPublicHalf(ring, dir.DefaultKey())
	if c, err := config.Load(dir); err != nil {
		trouble = err
	} else if err := addPublicHalf(ring, c.KeyFile()); err != nil {
		trouble = err
	}
	if len(ring) > 0 || trouble == nil {
		return ring, nil
	}
	return nil, record.ResultOf(trouble).Try("a record is shown only once its signature is checked: " +
		"mend this, or give the public key with --key")
}

// addPublicHalf does nothing if there is no such signing key.
func addPublicHalf(ring attest.Keyring, path string) error {
	key, err := attest.LoadKey(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	ring[key.ID()] = key.PublicKey
	return nil
}
