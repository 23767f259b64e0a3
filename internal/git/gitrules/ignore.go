package gitrules

import (
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/input"
)

// Ignores holds the .gitignore files that apply to one directory. Nil ignores nothing.
type Ignores struct {
	outer *Ignores
	dir   string
	rules []ignoreRule
	bytes int // of this file and the outer ones
}

type ignoreRule struct {
	pattern Pattern
	negated bool
}

// With adds the .gitignore of a directory, which is given from the top of the checkout.
func (i *Ignores) With(dir string, text []byte) (*Ignores, error) {
	inner := &Ignores{outer: i, dir: dir, bytes: len(text)}
	if i != nil {
		inner.bytes += i.bytes
	}
	if inner.bytes > MaxRuleBytes {
		return nil, fmt.Errorf(".gitignore files are larger than the limit of %s", input.Size(MaxRuleBytes))
	}
	for line := range lines(text) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		line, negated := strings.CutPrefix(trimSpaces(line), "!")
		if pattern, ok := ParsePattern(line); ok {
			inner.rules = append(inner.rules, ignoreRule{pattern: pattern, negated: negated})
		}
	}
	return inner, nil
}

// trimSpaces drops the spaces at the end of a line, apart from one that a backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// Match judges an entry of the directory, given from the top of the checkout. The last rule that
// matches decides. It is the caller's to treat all that lies in an ignored directory as ignored.
func (i *Ignores) Match(path string, isDir bool) bool {
	for file := i; file != nil; file = file.outer {
		relative := below(file.dir, path)
		for _, rule := range slices.Backward(file.rules) {
			if rule.pattern.Match(relative, isDir) {
				return !rule.negated
			}
		}
	}
	return false
}
