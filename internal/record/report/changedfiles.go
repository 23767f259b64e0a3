package report

import (
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// Files says in a line what kinds of file changed, as in "no code changed; conftest.py added". It names the
// harness's files, which a reviewer least expects. It is safe on a terminal, and empty for nil.
func Files(f *document.ChangedFiles) string {
	if f == nil {
		return ""
	}
	if len(f.Code)+len(f.Tests)+len(f.Harness) == 0 {
		return "no code, tests or harness changed"
	}
	parts := []string{"no code changed"}
	if len(f.Code) > 0 {
		parts[0] = countFiles(f, f.Code, "code file") + " changed"
	}
	if len(f.Tests) > 0 {
		parts = append(parts, countFiles(f, f.Tests, "test file")+" changed")
	}
	const named = 3
	for _, file := range f.Harness[:min(len(f.Harness), named)] {
		parts = append(parts, termtext.Word(shortPath(file))+" "+fate(f, file))
	}
	if len(f.Harness) > named {
		parts = append(parts, countFiles(f, f.Harness[named:], "more harness file")+" changed")
	}
	return strings.Join(parts, "; ")
}

func countFiles(f *document.ChangedFiles, files []string, noun string) string {
	if f.Truncated {
		return "at least " + record.Plural(len(files), noun)
	}
	return record.Plural(len(files), noun)
}

func fate(f *document.ChangedFiles, file string) string {
	switch {
	case file == document.PrunedText:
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
