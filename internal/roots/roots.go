// Package roots confines a working directory to the operator's allowed roots and finds its checkout.
package roots

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

// Roots are absolute directories, as the operator wrote them. One that does not exist holds nothing.
type Roots []string

// A Place is a working directory inside a root, and the checkout around it. Both are real paths.
type Place struct {
	Dir      string
	Checkout string
}

// Within reports whether path is dir or lies under it. Both must be clean and absolute.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// Real resolves the symlinks in as much of an absolute path as exists, as the kernel would.
func Real(path string) string {
	missing := ""
	for {
		if resolved, err := filepath.EvalSymlinks(path); err == nil || path == "" {
			return filepath.Join("/", resolved, missing)
		}
		dir, last := filepath.Split(strings.TrimRight(path, "/"))
		path = dir
		missing = filepath.Join(last, missing)
	}
}

// Join is path as seen from dir. Unlike filepath.Join it keeps "..", which may follow a symlink.
func Join(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// Holds reports whether a real path lies inside a root.
func (r Roots) Holds(path string) bool {
	return slices.ContainsFunc(r, func(root string) bool { return Within(path, Real(root)) })
}

// Steers reports whether a clean, absolute path passes a symlink that lies inside a root, where a
// checkout could have put it.
func (r Roots) Steers(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		if _, err := os.Readlink(path); err == nil && r.Holds(Real(filepath.Dir(path))) {
			return true
		}
	}
	return false
}

// Find returns the first root under which the relative dir exists, joined to it. That is how
// Fornax reads --cwd. It does not check that the result stays inside the root; Resolve does.
func (r Roots) Find(dir string) string {
	for _, root := range r {
		if _, err := os.Stat(Join(root, dir)); err == nil {
			return Join(root, dir)
		}
	}
	if len(r) == 0 {
		return dir
	}
	return Join(r[0], dir)
}

// Resolve checks that dir is a directory inside a root, once its symlinks are resolved.
func (r Roots) Resolve(dir string) (Place, error) {
	if !filepath.IsAbs(dir) {
		cwd, err := os.Getwd()
		if err != nil {
			return Place{}, record.Because(record.BadCwd, "the working directory is gone: %v", err)
		}
		dir = Join(cwd, dir)
	}
	dir = Real(dir)
	if !r.Holds(dir) {
		return Place{}, record.Because(record.CwdOutsideRoots,
			"gate 2 (executor grants): %s is outside the allowed roots", dir).
			Try("pass --cwd with a directory inside one, or add to the config:\n  [acquisition]\n  allowed_roots = %s",
				input.TOMLList(append(slices.Clone(r), dir)))
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !utf8.ValidString(dir) {
		return Place{}, record.Because(record.BadCwd,
			"%s is not a directory with a UTF-8 name that this user can enter", dir)
	}
	return Place{Dir: dir, Checkout: Checkout(dir, r.Holds)}, nil
}

// Checkout returns the nearest allowed directory at or above dir that has a .git, or else dir.
func Checkout(dir string, allowed func(string) bool) string {
	for top := dir; allowed(top); top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top
		}
		if top == "/" {
			break
		}
	}
	return dir
}

// Contains reports whether path, as seen from the working directory, leads to somewhere in the checkout.
func (p Place) Contains(path string) bool { return Within(Real(Join(p.Dir, path)), p.Checkout) }

// Controls reports whether the checkout has a say in what a path leads to: the path, or a symlink on its
// way, ends in it or passes through it.
func (p Place) Controls(path string) bool {
	return path != "" && Follow(Join(p.Dir, path), p.Checkout, LookAt).Steered
}

// Entry returns what is left of a clean, absolute path from where it first leads into the checkout, as
// seen from the checkout's top. It follows none of the links after that.
func (p Place) Entry(path string) (inside string, leadsIn bool) {
	names := strings.Split(path, "/")
	for i := range names {
		reached := Real("/" + filepath.Join(names[:i+1]...))
		if Within(reached, p.Checkout) {
			top := strings.TrimPrefix(reached, p.Checkout)
			return filepath.Join(".", top, filepath.Join(names[i+1:]...)), true
		}
	}
	return "", false
}

// Relative is the working directory as seen from the top of the checkout.
func (p Place) Relative() string { return filepath.Join(".", strings.TrimPrefix(p.Dir, p.Checkout)) }
