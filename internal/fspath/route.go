package fspath

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is how many symlinks the kernel follows in one path.
const maxLinks = 40

// A Node is what lstat and readlink say of a path.
type Node struct {
	Found  bool
	Mode   fs.FileMode
	Target string
}

// LookAt asks the file system about a path.
func LookAt(path string) Node {
	info, err := os.Lstat(path)
	if err != nil {
		return Node{}
	}
	if info.Mode().Type() != fs.ModeSymlink {
		return Node{Found: true, Mode: info.Mode()}
	}
	target, err := os.Readlink(path)
	return Node{Found: err == nil, Mode: info.Mode(), Target: target}
}

// A Route is where a path leads, and how.
type Route struct {
	Real string
	// Links are the symlinks on the way.
	Links []string
	Found bool
	// Steered is set if the way touches the checkout, which then has a say in where it ends.
	Steered bool
}

// Follow resolves an absolute path as the kernel would, by what lookAt says. A relative one is never found.
func Follow(path, checkout string, lookAt func(path string) Node) Route {
	r := Route{Real: "/"}
	if !filepath.IsAbs(path) {
		return r
	}
	for rest := path; rest != ""; {
		name, after, _ := strings.Cut(rest, "/")
		rest = after
		if name == "" || name == "." {
			continue
		}
		next := step(r.Real, name)
		r.Steered = r.Steered || Within(next, checkout)
		n := lookAt(next)
		if !n.Found || n.Target != "" && len(r.Links) == maxLinks {
			r.Real = filepath.Join(next, rest)
			r.Steered = r.Steered || Within(r.Real, checkout)
			return r
		}
		if n.Target == "" {
			r.Real = next
			continue
		}
		r.Links = append(r.Links, next)
		rest = n.Target + "/" + rest
		if filepath.IsAbs(n.Target) {
			r.Real = "/"
		}
	}
	r.Found = true
	return r
}

// step is filepath.Join for a clean directory and one name. A sandbox's view takes thousands.
func step(dir, name string) string {
	if name == ".." {
		return filepath.Dir(dir)
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}
