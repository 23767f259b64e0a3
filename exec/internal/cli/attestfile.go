package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/record"
)

// attestationWriter settles where an attestation goes before any untrusted code runs, and removes
// an old one, so that a failed attempt cannot leave an earlier pass in its place.
func attestationWriter(path string) (func([]byte) error, error) {
	if path == "" || path == "-" {
		return toStdout, nil
	}
	parent, name := filepath.Split(path)
	dir, err := os.OpenRoot(cmp.Or(parent, "."))
	if err != nil {
		return nil, err
	}
	if info, err := dir.Lstat(cmp.Or(name, ".")); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	remove := func() error {
		if err := dir.Remove(name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	write := func(data []byte) error {
		if err := remove(); err != nil {
			return err
		}
		f, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = f.Write(data)
		return errors.Join(err, f.Close())
	}
	return write, errors.Join(write(nil), remove())
}

func seal(r *record.Record, key *attest.Key, write func([]byte) error) error {
	if key == nil {
		return errors.New("no attestation was written, because there is no signing key")
	}
	envelope, err := attest.Seal(r, *key)
	if err == nil {
		err = write(append(envelope, '\n'))
	}
	if err != nil {
		return fmt.Errorf("no attestation was written: %w", err)
	}
	return nil
}
