package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// A Program says where the first word of an argv is found.
type Program struct {
	// InView are tried first, once the sandbox stands. Each is relative to the checkout, or to the
	// sandbox's home if it starts with ~/.
	InView []string
	// Path is where the host would have it, or empty. It is started only if OnHost is set.
	Path   string
	OnHost bool
	// SHA256 is empty if the program is not known before the sandbox stands.
	SHA256 record.Digest
	// HashInRecord is set if the record will have its hash.
	HashInRecord bool
	// Pins must all equal its hash.
	Pins []record.Digest
}

// Executable reports whether this user can run the file at path.
func Executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}

// lookUp resolves the first word of argv. Beside an error, the Program may still have places in the view.
func lookUp(argv []string, searchPath string, place fspath.Place) (Program, error) {
	if strings.Contains(argv[0], "/") {
		return lookUpPath(argv[0], place)
	}
	for _, dir := range filepath.SplitList(searchPath) {
		path := filepath.Join(dir, argv[0])
		if !filepath.IsAbs(dir) || !Executable(path) {
			continue
		}
		if place.Controls(path) {
			return Program{}, shadowed(argv, dir, place)
		}
		return Program{Path: path, OnHost: true}, nil
	}
	return Program{}, notOnPath(argv[0])
}

func lookUpPath(word string, place fspath.Place) (Program, error) {
	typed := fspath.Join(place.Dir, word)
	if place.Controls(typed) {
		typed = filepath.Clean(typed) // no link of the checkout's may say where a .. leads
	}
	var program Program
	if inside, leadsIn := place.Entry(typed); leadsIn {
		// Its links are followed only in the view, where they are those of the tree that is run and
		// lead to nothing that is not shown anyway.
		program = Program{InView: []string{"./" + inside}, Path: filepath.Join(place.Checkout, inside)}
	} else {
		// The file's own name is kept: a virtualenv's python knows itself by it.
		dir, name := filepath.Split(typed)
		program = Program{Path: filepath.Join(fspath.Real(dir), name), OnHost: true}
	}
	if !Executable(program.Path) {
		program.OnHost = false
		return program, record.Because(record.ProgramNotFound, "%s is not a program that this user can run", typed)
	}
	return program, nil
}

func notOnPath(name string) error {
	return record.Because(record.ProgramNotFound, "there is no program %s on PATH", termtext.Word(name)).
		Try("install it or add its directory to PATH; relative entries are never searched, and sudo resets PATH")
}

// shadowed refuses a bare name that the checkout would supply.
func shadowed(argv []string, dir string, place fspath.Place) error {
	local, _ := filepath.Rel(place.Dir, filepath.Join(fspath.Real(dir), argv[0])) // both are absolute
	if !strings.Contains(local, "/") {
		local = "./" + local
	}
	instead := slices.Concat([]string{local}, argv[1:])
	return record.Because(record.PolicyRefused,
		"gate 2 (executor grants): PATH would take %s from inside the checkout (%s), "+
			"and a grant for a bare name does not cover that", termtext.Word(argv[0]), dir).
		Try("to run that program, name it: `%s`, and allow that with:\n%s",
			termtext.Command(instead), grants.InitLine(place, instead))
}

// Find returns the file to start in a sandbox that stands, and checks it against the pins.
func (l Launch) Find(paths RunPaths) (record.Program, error) {
	for _, entry := range l.Program.InView {
		path := l.resolve(paths, entry)
		// By name, since the kernel would follow a link in /proc out of the view.
		if file, err := filepath.EvalSymlinks(path); err == nil && Executable(file) {
			return l.found(path, file)
		}
	}
	switch {
	case l.Program.OnHost && l.Program.SHA256 != "":
		return record.Program{Path: l.Program.Path, SHA256: l.Program.SHA256}, nil
	case l.Program.OnHost:
		return l.found(l.Program.Path, l.Program.Path)
	case strings.Contains(l.Argv[0], "/"):
		return record.Program{}, record.Because(record.ProgramNotFound,
			"the tree that was to be run has no program %s", termtext.Word(l.Argv[0])).
			Try("if a link leads it out of the checkout, list where it lies under readable in the rule")
	}
	return record.Program{}, notOnPath(l.Argv[0])
}

// found is the program at path, which leads to file. Records have only the command's hash, so for any other
// launch only a pin needs it.
func (l Launch) found(path, file string) (record.Program, error) {
	if !l.Program.HashInRecord && len(l.Program.Pins) == 0 {
		return record.Program{Path: path}, nil
	}
	hashed, err := l.Program.identify(file, Fingerprint{})
	return record.Program{Path: path, SHA256: hashed.SHA256}, err
}
