package fspath

import (
	"os"
	"path/filepath"
	"strings"
)

// A Place is a working directory inside an allowed root, and the checkout around it. Both are real paths.
type Place struct {
	Dir      string
	Checkout string
}

// Checkout returns the nearest allowed directory at or above dir that has a .git, or else dir.
func Checkout(dir string, allowed Filter) string {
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
