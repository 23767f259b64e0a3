package record

import (
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/termtext"
)

// Summary says in a line what kinds of file changed, as in "no code changed; conftest.py added". It names the
// harness's files, which a reviewer least expects. It is safe on a terminal, and empty for nil.
func (f *ChangedFiles) Summary() string {
	if f == nil {
		return ""
	}
	if len(f.Code)+len(f.Tests)+len(f.Harness) == 0 {
		return "no code, tests or harness changed"
	}
	parts := []string{"no code changed"}
	if len(f.Code) > 0 {
		parts[0] = f.count(f.Code, "code file") + " changed"
	}
	if len(f.Tests) > 0 {
		parts = append(parts, f.count(f.Tests, "test file")+" changed")
	}
	const named = 3
	for _, file := range f.Harness[:min(len(f.Harness), named)] {
		parts = append(parts, termtext.Word(shortPath(file))+" "+f.fate(file))
	}
	if len(f.Harness) > named {
		parts = append(parts, f.count(f.Harness[named:], "more harness file")+" changed")
	}
	return strings.Join(parts, "; ")
}

func (f *ChangedFiles) count(files []string, noun string) string {
	if f.Truncated {
		return "at least " + Plural(len(files), noun)
	}
	return Plural(len(files), noun)
}

func (f *ChangedFiles) fate(file string) string {
	switch {
	case file == prunedText:
		return "changed" // every pruned path is in every list
	case slices.Contains(f.Added, file):
		return "added"
	case slices.Contains(f.Deleted, file):
		return "deleted"
	}
	return "changed"
}

func shortPath(file string) string {
	const longest = 60
	if len(file) <= longest {
		return file
	}
	return ".../" + termtext.Shorten(path.Base(file), longest)
}
