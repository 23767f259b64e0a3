package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

var (
	// prefixDepths are where Python's prefixes lie below a path of the view: pyenv's versions, for one.
	prefixDepths = []string{".", "..", "*", "*/*", "*/*/*", "*/*/envs/*"}
	packageDirs  = []string{"lib/python*/site-packages", "lib/python*/dist-packages", "lib/python/site-packages"}
	// pointers are the files by which an editable install leads to its source.
	pointers = []string{"*.pth", "*.egg-link", "__editable__*.py", "_*_editable*.py", "_editable_impl_*.py"}
)

// refuseEditableInstalls stops a run of Source, at another path than the checkout's, in which Python
// could import the working tree instead.
func refuseEditableInstalls(spec Spec, v view, carried []string) error {
	if spec.Dirs.Source == "" {
		return nil
	}
	carriedFrom := spec.referredTo(carried)
	inWorkingTree := func(path string) bool {
		path = fspath.Real(path)
		isCarried := slices.ContainsFunc(carriedFrom, func(dir string) bool { return fspath.Within(path, dir) })
		return fspath.Within(path, spec.Place.Checkout) && !isCarried
	}
	for _, dir := range packageDirsOf(spec, v, carriedFrom) {
		for _, file := range globIn(dir, pointers) {
			text, _ := input.File(os.OpenFile, file, maxSettings) // Python could not follow it either
			if slices.ContainsFunc(pathsNamedIn(string(text), dir), inWorkingTree) {
				return record.Because(record.SandboxUnavailable,
					"%s would make Python import the working tree instead of the commit, in the %s tier",
					file, spec.Tier).
					Try("use an environment without that editable install, such as one that prepare steps make; " +
						"or see `doctor` for the namespaces tier, where the commit is at the checkout's own path")
			}
		}
	}
	return nil
}

// packageDirsOf lists the directories from which a Python in the view could import.
func packageDirsOf(spec Spec, v view, carriedFrom []string) []string {
	tops := slices.Concat(carriedFrom, []string{"/usr/local", v.home + "/.local", v.home + "/Library/Python"})
	for _, dir := range append(filepath.SplitList(v.env["PATH"]), filepath.Dir(spec.Program)) {
		if filepath.IsAbs(dir) {
			tops = append(tops, filepath.Dir(dir))
		}
	}
	for path, k := range v.paths {
		if k == readOnly && !slices.Contains(systemPaths, path) {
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
func pathsNamedIn(text, dir string) []string {
	var paths []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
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
