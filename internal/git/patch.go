package git

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"golang.org/x/text/transform"

	"fornax-acquire-exec/internal/input"
)

// maxSeries bounds the commits of one patch, since git is started for each.
const maxSeries = 250

// A Patch is a saved diff, or a series of them, in the form that git reads.
type Patch struct {
	// diffs are applied one by one. Given two at once, git keeps a file that one changes and the next deletes.
	diffs [][]byte
	// unprefixed means that the paths start at the top of the tree, with no a/ or b/.
	unprefixed bool
}

// ParsePatch undoes what saving a patch may have done to it. All other bytes are kept, in whatever encoding.
func ParsePatch(saved []byte) (Patch, error) {
	text, _, err := transform.Bytes(input.Decoder(), saved)
	if err != nil {
		return Patch{}, err
	}
	// In a patch of files that have CRLF, the headers still end in LF alone.
	fileHeader := regexp.MustCompile(`(?m)^(diff --git |--- .*\n\+\+\+ ).*`)
	header := fileHeader.Find(text)
	if header == nil {
		return Patch{}, errors.New("it is not a unified diff, in plain text and without colours")
	}
	if bytes.HasSuffix(header, []byte("\r")) {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	fromGit := bytes.HasPrefix(header, []byte("diff --git "))
	if note := regexp.MustCompile(`(?m)^(Only in .*: .*|Binary files .* differ)$`).Find(text); note != nil && !fromGit {
		return Patch{}, fmt.Errorf("it leaves out a part of the change: %.200q", note)
	}
	diffs, err := splitSeries(text)
	if err != nil {
		return Patch{}, err
	}
	isEmpty := func(diff []byte) bool { return !fileHeader.Match(diff) } // a cover letter, or an empty commit
	return Patch{diffs: slices.DeleteFunc(diffs, isEmpty), unprefixed: isUnprefixed(text, fromGit)}, nil
}

// HasCRLF reports whether the patch has a line of a file whose lines end in CRLF.
func (p Patch) HasCRLF() bool {
	return slices.ContainsFunc(p.diffs, func(diff []byte) bool { return bytes.Contains(diff, []byte("\r\n")) })
}

// splitSeries cuts where `git format-patch` and `git show` start a commit.
func splitSeries(text []byte) ([][]byte, error) {
	starts := regexp.MustCompile(`(?m)^(From|commit) [0-9a-f]{40}`).FindAllIndex(text, maxSeries+1)
	if len(starts) > maxSeries {
		return nil, fmt.Errorf("it has more commits than the limit of %d", maxSeries)
	}
	var parts [][]byte
	from := 0
	for _, start := range starts {
		parts = append(parts, text[from:start[0]])
		from = start[0]
	}
	return append(parts, text[from:]), nil
}

// isUnprefixed reports whether some file's old and new paths start in the same directory, which prefixes never do.
func isUnprefixed(text []byte, fromGit bool) bool {
	// Each group is a path's first directory, or is empty if the path has none.
	paths := regexp.MustCompile(`(?m)^--- "?([^/\t\n]*/)?.*\n\+\+\+ "?([^/\t\n]*/)?.*\n@@ `)
	if fromGit {
		paths = regexp.MustCompile(`(?m)^diff --git "?([^/ \n]*/)?\S* "?([^/ \n]*/)?\S*$`)
	}
	return slices.ContainsFunc(paths.FindAllSubmatch(text, -1), func(match [][]byte) bool {
		return bytes.Equal(match[1], match[2])
	})
}
