package git

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/transform"

	"fornax-acquire-exec/internal/input"
)

const (
	// maxSeries bounds the commits of one patch, since git is started for each.
	maxSeries = 250
	// maxInflated bounds the binary parts of one patch, which git inflates and holds all at once.
	maxInflated = 256 << 20
)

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
	if inflatesTooFar(text) {
		return Patch{}, fmt.Errorf("its binary parts inflate past the limit of %s", input.Size(maxInflated))
	}
	diffs, err := splitSeries(text)
	if err != nil {
		return Patch{}, err
	}
	unprefixed := isUnprefixed(text)
	if fromGit {
		unprefixed = namesAPathTwice(text)
	}
	isEmpty := func(diff []byte) bool { return !fileHeader.Match(diff) } // a cover letter, or an empty commit
	return Patch{diffs: slices.DeleteFunc(diffs, isEmpty), unprefixed: unprefixed}, nil
}

// HasCRLF reports whether the patch has a line of a file whose lines end in CRLF.
func (p Patch) HasCRLF() bool {
	return slices.ContainsFunc(p.diffs, func(diff []byte) bool { return bytes.Contains(diff, []byte("\r\n")) })
}

// inflatesTooFar adds up the sizes that the binary parts claim. Git refuses a part that has another size.
func inflatesTooFar(text []byte) bool {
	partHeader := regexp.MustCompile(`^(?:literal|delta) \s*[+-]?(\d+)`)
	room := int64(maxInflated)
	for line := range bytes.Lines(text) {
		if match := partHeader.FindSubmatch(line); match != nil {
			size, err := strconv.ParseInt(string(match[1]), 10, 64)
			if err != nil || size > room {
				return true
			}
			room -= size
		}
	}
	return false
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

// namesAPathTwice reports whether one of git's headers is "diff --git PATH PATH", as --no-prefix makes them.
func namesAPathTwice(text []byte) bool {
	for _, match := range regexp.MustCompile(`(?m)^diff --git (.+)$`).FindAllSubmatch(text, -1) {
		paths := match[1]
		middle := len(paths) / 2
		if bytes.Equal(paths[:middle], paths[middle+1:]) {
			return true
		}
	}
	return false
}

// isUnprefixed reports whether some file's old and new paths start in the same directory, which prefixes never do.
// If no file has two paths to compare, only a/ and b/ are taken for prefixes.
func isUnprefixed(text []byte) bool {
	header := regexp.MustCompile(`(?m)^--- "?([^\t\n]*).*\n\+\+\+ "?([^\t\n]*).*\n@@ `)
	prefixed := false
	for _, match := range header.FindAllSubmatch(text, -1) {
		before, after := string(match[1]), string(match[2])
		switch {
		case before == os.DevNull || after == os.DevNull:
			prefixed = prefixed || firstDir(before) == "a/" || firstDir(after) == "b/"
		case firstDir(before) == firstDir(after) && firstDir(before) != "./":
			return true
		default:
			prefixed = true
		}
	}
	return !prefixed
}

// firstDir is "" for a path with no slash.
func firstDir(path string) string { return path[:strings.IndexByte(path, '/')+1] }
