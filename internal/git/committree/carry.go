package committree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
)

const maxCarried = 100

// Carried checks paths of the working tree, typed in place.Dir, and returns them as seen from the
// checkout's top. One that lies inside another is left out.
func Carried(place fspath.Place, typed []string) ([]string, error) {
	if len(typed) > maxCarried {
		return nil, record.Because(record.BadTree, "--carry is given more often than the limit of %d", maxCarried)
	}
	var paths []string
	for _, name := range typed {
		full := filepath.Clean(fspath.Join(place.Dir, name))
		relative, inside := strings.CutPrefix(full, place.Checkout+"/")
		if !inside || !utf8.ValidString(relative) || slices.ContainsFunc(strings.Split(relative, "/"), isGitDir) {
			return nil, record.Because(record.BadTree, "--carry %q is not a part of the working tree", name)
		}
		info, err := os.Lstat(full)
		if err != nil {
			return nil, record.Because(record.BadTree, "--carry %q: %v", name, err)
		}
		if fspath.Real(full) != full || !info.IsDir() && !info.Mode().IsRegular() {
			return nil, record.Because(record.BadTree,
				"--carry %q must be a file or a directory, with no symlink on the way to it", name)
		}
		paths = append(paths, relative)
	}
	slices.Sort(paths)
	var outermost []string
	for _, candidate := range paths {
		if !slices.ContainsFunc(outermost, func(dir string) bool { return fspath.Within(candidate, dir) }) {
			outermost = append(outermost, candidate)
		}
	}
	return outermost, nil
}

// CarriedBeside returns those of paths that Carried would accept, other than what is carried already.
func CarriedBeside(checkout string, carried, paths []string) []string {
	var beside []string
	for _, name := range paths {
		overlaps := func(other string) bool { return fspath.Within(name, other) || fspath.Within(other, name) }
		if slices.ContainsFunc(carried, overlaps) || slices.ContainsFunc(beside, overlaps) {
			continue
		}
		if _, err := Carried(fspath.Place{Checkout: checkout, Dir: checkout}, []string{name}); err == nil {
			beside = append(beside, name)
		}
	}
	return beside
}

func isGitDir(name string) bool { return strings.EqualFold(name, ".git") }

// CheckCarried refuses a carried path that would replace anything of the commit.
func (l *Listing) CheckCarried(carried []string) error {
	for _, name := range carried {
		if l.hasDir(name) || l.hasFileAtOrAbove(name) {
			return record.Because(record.BadTree,
				"--carry %q would replace files of %s", name, l.Commit().Hash.Short()).
				Try("carry only what git does not track, such as node_modules")
		}
	}
	return nil
}

// HasRoomFor reports whether the commit has the directory that would hold a carried path, and not the path itself.
func (l *Listing) HasRoomFor(name string) bool {
	return l.hasDir(parentOf(name)) && !l.hasDir(name) && !l.hasFile(name)
}

func (l *Listing) hasFileAtOrAbove(name string) bool {
	for ; name != ""; name = parentOf(name) {
		if l.hasFile(name) {
			return true
		}
	}
	return false
}

func (l *Listing) hasFile(name string) bool { return l.fileAt(name).mode != 0 }
