// Package fspath says where a path really leads, and whether a checkout has a say in that.
package fspath

import (
	"path/filepath"
	"slices"
	"strings"
)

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

// A Filter reports whether a real path may be read.
type Filter func(path string) bool

// Under admits what lies inside any of the directories. One that does not exist holds nothing.
func Under(dirs ...string) Filter {
	return func(path string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, Real(dir)) })
	}
}
