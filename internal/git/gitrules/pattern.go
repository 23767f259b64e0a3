package gitrules

import (
	"iter"
	"strings"

	"golang.org/x/text/transform"

	"fornax-acquire-exec/internal/input"
)

// MaxRuleBytes bounds the .gitignore files that apply to one directory, and likewise its .gitattributes files.
const MaxRuleBytes = 1 << 20

// maxLine is the length from which git ignores a line of attributes.
const maxLine = 2048

// A Pattern is the part of a line that picks paths. One without a slash matches a name at any depth.
type Pattern struct {
	glob     glob
	anchored bool
	onlyDirs bool
}

// ParsePattern returns false for a malformed pattern, which in git matches nothing.
func ParsePattern(text string) (Pattern, bool) {
	text, onlyDirs := strings.CutSuffix(text, "/")
	compiled, ok := compileGlob(strings.TrimPrefix(text, "/"))
	return Pattern{glob: compiled, anchored: strings.Contains(text, "/"), onlyDirs: onlyDirs}, ok && text != ""
}

// Match judges a path as seen from the directory of the pattern's file.
func (p Pattern) Match(path string, isDir bool) bool {
	if p.onlyDirs && !isDir {
		return false
	}
	if !p.anchored {
		path = path[strings.LastIndexByte(path, '/')+1:]
	}
	return p.glob.match(path)
}

// Covers reports whether the pattern matches a file or a directory above it.
func (p Pattern) Covers(file string) bool {
	for end, b := range []byte(file) {
		if b == '/' && p.Match(file[:end], true) {
			return true
		}
	}
	return p.Match(file, false)
}

// lines yields a file's lines without their ends. Like git, it skips a UTF-8 byte-order mark.
func lines(text []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		decoded, _, _ := transform.Bytes(input.Decoder(), text) // it replaces what it cannot decode
		for line := range strings.SplitSeq(string(decoded), "\n") {
			line, _, _ = strings.Cut(strings.TrimSuffix(line, "\r"), "\x00")
			if !yield(line) {
				return
			}
		}
	}
}

// below returns a path as seen from a directory above it. The top of the checkout is "".
func below(dir, path string) string { return strings.TrimPrefix(path[len(dir):], "/") }
