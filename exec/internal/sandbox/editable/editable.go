// Package editable finds the Python installs whose .pth files, or the like, lead to the working tree.
package editable

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const maxPointer = 1 << 20

var (
	// prefixDepths are where Python's prefixes lie below a path of the view: pyenv's versions, for one.
	prefixDepths = []string{".", "..", "*", "*/*", "*/*/*", "*/*/envs/*"}
	packageDirs  = []string{"lib/python*/site-packages", "lib/python*/dist-packages", "lib/python/site-packages"}
	// pointers are the files by which an editable install leads to its source.
	pointers = []string{"*.pth", "*.egg-link", "__editable__*.py", "_*_editable*.py", "_editable_impl_*.py"}
)

// Refuse stops a run of Source, at another path than the checkout's, in which Python
// could import the working tree instead. carriedFrom are the parts of that tree which the run may use.
func Refuse(v sandbox.View, carriedFrom []string) error {
	if v.Dirs.Source == "" {
		return nil
	}
	inWorkingTree := func(path string) bool {
		path = fspath.Real(path)
		isCarried := slices.ContainsFunc(carriedFrom, func(dir string) bool { return fspath.Within(path, dir) })
		return fspath.Within(path, v.Place.Checkout) && !isCarried
	}
	for _, dir := range packageDirsOf(v, carriedFrom) {
		for _, file := range globIn(dir, pointers) {
			text, _ := input.File(os.OpenFile, file, maxPointer) // Python could not follow it either
			if slices.ContainsFunc(pathsNamedIn(text, dir), inWorkingTree) {
				return record.Because(record.SandboxUnavailable,
					"%s would make Python import the working tree instead of the commit, in the %s tier",
					file, v.Tier).
					Try("use an environment without that editable install, such as one that prepare steps make; " +
						"or see `doctor` for the namespaces tier, where the commit is at the checkout's own path")
			}
		}
	}
	return nil
}

// packageDirsOf lists the directories from which a Python in the view could import.
func packageDirsOf(v sandbox.View, carriedFrom []string) []string {
	tops := slices.Concat(carriedFrom, []string{"/usr/local", v.Home + "/.local", v.Home + "/Library/Python"})
	bins := filepath.SplitList(v.Env["PATH"])
	for _, program := range v.Programs {
		bins = append(bins, filepath.Dir(program))
	}
	for _, dir := range bins {
		if filepath.IsAbs(dir) {
			tops = append(tops, filepath.Dir(dir))
		}
	}
	for path, k := range v.Paths {
		if k == sandbox.ReadOnly && !slices.Contains(sandbox.SystemPaths, path) {
			tops = append(tops, path)
		}
	}
	prefixes := map[string]bool{"/usr": true}
	for _, top := range slices.Compact(slices.Sorted(slices.Values(tops))) {
		for _, prefix := range globIn(top, prefixDepths) {
			prefixes[prefix] = true
		}
	}
	var dirs []string
	for _, prefix := range slices.Sorted(maps.Keys(prefixes)) {
		dirs = append(dirs, globIn(prefix, packageDirs)...)
	}
	return dirs
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

func globIn(dir string, patterns []string) []string {
	var found []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join(globEscaper.Replace(dir), pattern)) // the patterns are well formed
		found = append(found, matches...)
	}
	return found
}

// pathsNamedIn lists what may be paths in the text of a pointer that lies in dir: each line, and each quoted string.
func pathsNamedIn(data []byte, dir string) []string {
	text, _, _ := transform.Bytes(input.Decoder(), data) // what cannot be decoded is replaced
	var paths []string
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "/") || strings.HasPrefix(line, ".") {
			paths = append(paths, fspath.Join(dir, line))
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == '\'' || r == '"' }) {
			if filepath.IsAbs(word) {
				paths = append(paths, word)
			}
		}
	}
	return paths
}
