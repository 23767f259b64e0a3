package committree

import (
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/git/gitrules"
)

const (
	maxGlobs = 100
	maxGlob  = 1024
)

// Globs pick files as the lines of a .gitignore at the top of the checkout would.
type Globs []glob

type glob struct {
	gitrules.Pattern
	typed string
}

// ParseGlobs reads the globs of --with-tests.
func ParseGlobs(typed []string) (Globs, error) {
	if len(typed) > maxGlobs {
		return nil, fmt.Errorf("given more often than the limit of %d", maxGlobs)
	}
	var globs Globs
	for _, text := range typed {
		if len(text) > maxGlob {
			return nil, fmt.Errorf("longer than the limit of %d bytes", maxGlob)
		}
		line := text
		if rest, fromTop := strings.CutPrefix(text, "./"); fromTop {
			line = "/" + rest
		}
		pattern, ok := gitrules.ParsePattern(line)
		if !ok {
			return nil, fmt.Errorf("%q is not a glob", text)
		}
		globs = append(globs, glob{Pattern: pattern, typed: text})
	}
	return globs, nil
}

// Pick reports whether one of the globs covers a path.
func (g Globs) Pick(name string) bool {
	return slices.ContainsFunc(g, func(one glob) bool { return one.Covers(name) })
}

// Typed returns the globs as they were given.
func (g Globs) Typed() []string {
	typed := make([]string, len(g))
	for i, one := range g {
		typed[i] = one.typed
	}
	return typed
}
