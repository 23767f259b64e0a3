package rerun

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/grants"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/roots"
	"fornax-acquire-exec/internal/termtext"
)

const maxProgram = 2 << 30

func executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}

// lookUp resolves the command's first word. The checkout never supplies a bare name.
func (j *Job) lookUp() (string, error) {
	argv := j.request.Argv
	if strings.Contains(argv[0], "/") {
		path := roots.Join(j.place.Dir, argv[0])
		if !executable(path) {
			return "", record.Because(record.ProgramNotFound, "%s is not a program that this user can run", path)
		}
		// The file's own name is kept: a virtualenv's python knows itself by it.
		return filepath.Join(roots.Real(path[:strings.LastIndex(path, "/")]), filepath.Base(path)), nil
	}
	for _, dir := range filepath.SplitList(j.env["PATH"]) {
		path := filepath.Join(dir, argv[0])
		if !filepath.IsAbs(dir) || !executable(path) {
			continue
		}
		if !j.place.Controls(path) {
			return path, nil
		}
		local, _ := filepath.Rel(j.place.Dir, filepath.Join(roots.Real(dir), argv[0]))
		if !strings.Contains(local, "/") {
			local = "./" + local
		}
		instead := slices.Concat([]string{local}, argv[1:])
		return "", record.Because(record.PolicyRefused, "gate 2 (executor grants): PATH would take %s from inside the checkout (%s), and a grant for a bare name does not cover that", termtext.Word(argv[0]), dir).
			Try("to run that program, name it: `%s`, and add to the config:\n%s", termtext.Command(instead), grants.Suggest(instead))
	}
	return "", record.Because(record.ProgramNotFound, "there is no program %s on PATH", termtext.Word(argv[0])).
		Try("install it or add its directory to PATH; relative entries are never searched, and sudo resets PATH")
}

// outsidePath drops the entries through which the checkout could stand in for a program.
func outsidePath(path string, place roots.Place) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool {
		return !filepath.IsAbs(dir) || place.Controls(dir)
	}), ":")
}

// Identify hashes the program, and refuses one that a rule pins to another hash.
func (j *Job) Identify() error {
	if j.program.SHA256 != "" {
		return nil
	}
	sum := sha256.New()
	f, info, err := input.Open(os.OpenFile, j.program.Path)
	if err == nil {
		defer f.Close()
		if info.Size() > maxProgram {
			return record.Because(record.StartFailed, "%s is larger than the limit of %s", j.program.Path, input.Size(maxProgram))
		}
		_, err = io.Copy(sum, io.LimitReader(f, maxProgram))
	}
	if err != nil {
		return record.Because(record.StartFailed, "the program cannot be read: %v", err)
	}
	j.program.SHA256 = record.Digest(hex.EncodeToString(sum.Sum(nil)))
	if slices.ContainsFunc(j.pins, func(pin record.Digest) bool { return pin != j.program.SHA256 }) {
		return record.Because(record.PolicyRefused, "gate 2 (executor grants): %s is not the program that a rule's sha256 pins", j.program.Path).
			Try("if you changed it on purpose, set sha256 = %q", j.program.SHA256)
	}
	return nil
}
