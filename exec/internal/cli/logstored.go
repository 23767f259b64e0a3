package cli

import (
	"errors"
	"fmt"
	"io/fs"

	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/config"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
)

// storedRecord returns the finished attempt that id names, if one of this home's keys signed it.
// An id is a unique prefix, or "last". The error carries its exit code.
func storedRecord(id string) (*record.Record, error) {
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
// key and of the configured one. A broken config leaves only the first, so that the log can be read
// when the config is the trouble.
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
	c, configErr := config.Load(dir)
	if configErr == nil {
		return publicHalves(dir.DefaultKey(), c.KeyFile())
	}
	ring, err := publicHalves(dir.DefaultKey())
	if err == nil && len(ring) == 0 {
		return nil, configErr
	}
	return ring, err
}

// publicHalves reads those of the named signing keys that exist.
func publicHalves(paths ...string) (attest.Keyring, error) {
	ring := attest.Keyring{}
	for _, path := range paths {
		key, err := attest.LoadKey(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		ring[key.ID()] = key.PublicKey
	}
	return ring, nil
}
