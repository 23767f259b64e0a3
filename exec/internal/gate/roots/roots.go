// Package roots confines a working directory to the operator's allowed roots and finds its checkout.
package roots

import (
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

// Roots are absolute directories, as the operator wrote them. One that does not exist holds nothing.
type Roots []string

// Holds reports whether a real path lies inside a root.
func (r Roots) Holds(path string) bool { return fspath.Under(r...)(path) }

// Steers reports whether a clean, absolute path passes a symlink that lies inside a root, where a
// checkout could have put it.
func (r Roots) Steers(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		if _, err := os.Readlink(path); err == nil && r.Holds(fspath.Real(filepath.Dir(path))) {
			return true
		}
	}
	return false
}

// Find returns the first root under which the relative dir exists, joined to it. That is how
// Fornax reads --cwd. It does not check that the result stays inside the root; Resolve does.
func (r Roots) Find(dir string) string {
	for _, root := range r {
		if _, err := os.Stat(fspath.Join(root, dir)); err == nil {
			return fspath.Join(root, dir)
		}
	}
	if len(r) == 0 {
		return dir
	}
	return fspath.Join(r[0], dir)
}

// Resolve checks that dir is a directory inside a root, once its symlinks are resolved.
func (r Roots) Resolve(dir string) (fspath.Place, error) {
	if !filepath.IsAbs(dir) {
		cwd, err := os.Getwd()
		if err != nil {
			return fspath.Place{}, record.Because(record.BadCwd, "the working directory is gone: %v", err)
		}
		dir = fspath.Join(cwd, dir)
	}
	dir = fspath.Real(dir)
	if !r.Holds(dir) {
		return fspath.Place{}, record.Because(record.CwdOutsideRoots,
			"gate 2 (executor grants): %s is outside the allowed roots", dir).
			Try("pass --cwd with a directory inside one, or add to the config:\n  [acquisition]\n  allowed_roots = %s",
				input.TOMLList(append(slices.Clone(r), dir)))
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !utf8.ValidString(dir) {
		return fspath.Place{}, record.Because(record.BadCwd,
			"%s is not a directory with a UTF-8 name that this user can enter", dir)
	}
	return fspath.Place{Dir: dir, Checkout: fspath.Checkout(dir, r.Holds)}, nil
}
