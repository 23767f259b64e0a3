package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record/document"
)

// An attestationFile is where --attest writes. Its directory is held open, so that the command cannot
// send the attestation elsewhere by changing a link.
type attestationFile struct {
	dir  *os.Root
	name string
	// inHome is true in the Fornax home, where even an empty file may mean something.
	inHome bool
}

// attestationWriter settles where an attestation goes before any untrusted code runs, and removes
// an old one, so that a failed attempt cannot leave an earlier pass in its place.
func attestationWriter(path string) (func([]byte) error, error) {
	if path == "" || path == "-" {
		return toStdout, nil
	}
	file, err := locateAttestation(path)
	if err != nil {
		return nil, err
	}
	if info, err := file.dir.Lstat(file.name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	// Writing nothing removes the old one, and shows that the new one can be written.
	if err := file.write(nil); err != nil {
		return nil, err
	}
	return file.write, file.dir.Remove(file.name)
}

func locateAttestation(path string) (*attestationFile, error) {
	parent, name := filepath.Split(path)
	dir, err := os.OpenRoot(cmp.Or(parent, "."))
	if err != nil {
		return nil, err
	}
	file := &attestationFile{dir: dir, name: cmp.Or(name, ".")}
	fornaxHome, err := home.Locate()
	if err != nil {
		return file, nil // the attempt will say what is wrong with the home, and use none of its files
	}
	cwd, _ := os.Getwd() // only a relative path needs it, and that has just been opened
	resolved := filepath.Join(fspath.Real(fspath.Join(cwd, parent)), name)
	if reservedInHome(fornaxHome, resolved) {
		return nil, fmt.Errorf("%s is kept for the Fornax home's own files: name a file outside it", path)
	}
	file.inHome = fspath.Within(resolved, fspath.Real(string(fornaxHome)))
	return file, nil
}

// reservedInHome reports whether a real path is one that we or Fornax use, whether or not it exists yet.
func reservedInHome(dir home.Dir, path string) bool {
	database := filepath.Join(fspath.Real(string(dir)), "fornax.db") // SQLite adds suffixes to this
	return fspath.Within(path, fspath.Real(dir.State())) ||
		path == fspath.Real(dir.Config()) ||
		strings.HasPrefix(path, database)
}

func (f *attestationFile) write(data []byte) error {
	if err := f.makeWay(); err != nil {
		return err
	}
	out, err := f.dir.OpenFile(f.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, writeErr := out.Write(data)
	if err := errors.Join(writeErr, out.Close()); err != nil {
		_ = f.dir.Remove(f.name) // half an attestation would be in the next attempt's way
		return err
	}
	return nil
}

// makeWay removes what has the file's name, unless something would be lost with it. A link or a pipe that the
// command left there holds nothing, and could lead a verifier to an older attestation.
func (f *attestationFile) makeWay() error {
	info, err := f.dir.Lstat(f.name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if info.IsDir() || info.Mode().IsRegular() && !f.replaceable() {
		return fmt.Errorf("%s exists and is not an attestation of ours: remove it, or name another file", f.name)
	}
	return f.dir.Remove(f.name)
}

// replaceable is true of whatever verify could accept, and of an empty file such as mktemp makes.
func (f *attestationFile) replaceable() bool {
	old, _, err := input.Open(f.dir.OpenFile, f.name)
	if err != nil {
		return false
	}
	defer old.Close()
	envelope, err := attest.Read(old)
	if errors.Is(err, attest.ErrEmpty) {
		return !f.inHome
	}
	return err == nil && envelope.IsOurs()
}

func seal(r *document.Record, key *attest.Key, write func([]byte) error) error {
	if key == nil {
		return errors.New("no attestation was written, because there is no signing key")
	}
	attestation, err := attest.Seal(r, *key, attest.Form{})
	if err != nil {
		return fmt.Errorf("no attestation was written: %w", err)
	}
	if err := write(append(attestation, '\n')); err != nil {
		return fmt.Errorf("no attestation was written: %w", err)
	}
	return nil
}
