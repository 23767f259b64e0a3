package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/roots"
)

const (
	maxSettings = 1 << 20
	maxLinks    = 40
)

// A host is all that planning a view may ask of a file system. It is no fs.FS, whose names must be text.
type host struct {
	node func(path string) node
	list func(dir string) ([]fs.DirEntry, error)
	read func(path string) ([]byte, error)
}

// A node is what lstat and readlink say of a path.
type node struct {
	found  bool
	mode   fs.FileMode
	target string
}

// thisHost reads the real file system, and asks about each path once.
func thisHost() host {
	known := map[string]node{}
	return host{
		list: os.ReadDir,
		read: func(path string) ([]byte, error) { return input.File(os.OpenFile, path, maxSettings) },
		node: func(path string) node {
			if _, asked := known[path]; !asked {
				known[path] = lookAt(path)
			}
			return known[path]
		},
	}
}

func lookAt(path string) node {
	info, err := os.Lstat(path)
	if err != nil {
		return node{}
	}
	if info.Mode().Type() != fs.ModeSymlink {
		return node{found: true, mode: info.Mode()}
	}
	target, err := os.Readlink(path)
	return node{found: err == nil, mode: info.Mode(), target: target}
}

// A route is where a path leads, and how.
type route struct {
	real  string
	links []string // the symlinks on the way
	found bool
	// steered is set if the way touches the checkout, which then has a say in where it ends.
	steered bool
}

// follow resolves an absolute path as the kernel would. A relative one is never found.
func (h host) follow(path, checkout string) route {
	r := route{real: "/"}
	if !filepath.IsAbs(path) {
		return r
	}
	rest := strings.Split(path, "/")
	for len(rest) > 0 && len(r.links) < maxLinks {
		next := step(r.real, rest[0])
		rest = rest[1:]
		r.steered = r.steered || roots.Within(next, checkout)
		n := h.node(next)
		if !n.found {
			r.real = filepath.Join(next, filepath.Join(rest...))
			return r
		}
		if n.target == "" {
			r.real = next
			continue
		}
		r.links = append(r.links, next)
		rest = append(strings.Split(n.target, "/"), rest...)
		if filepath.IsAbs(n.target) {
			r.real = "/"
		}
	}
	r.found = len(rest) == 0
	return r
}

// step is filepath.Join for a clean directory and one name. Planning takes thousands.
func step(dir, name string) string {
	switch name {
	case "", ".":
		return dir
	case "..":
		return filepath.Dir(dir)
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
