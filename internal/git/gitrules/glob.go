// Package gitrules gives git's meaning to .gitignore and .gitattributes files: which paths are
// ignored, and how a file's bytes differ between the repository and a checkout.
package gitrules

import "strings"

type stepKind uint8

const (
	oneByte     stepKind = iota // a literal
	oneOfSet                    // ? or [...]
	withinName                  // *
	directories                 // **/
	everything                  // a final **
)

type step struct {
	kind    stepKind
	literal byte
	set     *byteSet
}

// A glob is a pattern as git reads it. It works on bytes, and matching never backtracks.
type glob struct {
	// prefix and suffix are the literals at the two ends. They settle most matches by themselves.
	prefix, suffix string
	steps          []step
}

// compileGlob returns false for a pattern that git lets match nothing, such as one with an open bracket.
func compileGlob(pattern string) (glob, bool) {
	var steps []step
	for at := 0; at < len(pattern); {
		next, length := readStep(pattern, at)
		if length == 0 {
			return glob{}, false
		}
		at += length
		repeated := next.kind == directories && len(steps) > 0 && steps[len(steps)-1].kind == directories
		if !repeated {
			steps = append(steps, next)
		}
	}
	first := 0
	last := len(steps)
	for first < last && steps[first].kind == oneByte {
		first++
	}
	for last > first && steps[last-1].kind == oneByte {
		last--
	}
	return glob{prefix: literals(steps[:first]), steps: steps[first:last], suffix: literals(steps[last:])}, true
}

func literals(steps []step) string {
	text := make([]byte, len(steps))
	for i, s := range steps {
		text[i] = s.literal
	}
	return string(text)
}

// readStep returns the step that begins at an offset, and its length, which is 0 if it is malformed.
func readStep(pattern string, at int) (step, int) {
	rest := pattern[at:]
	switch rest[0] {
	case '?':
		return step{kind: oneOfSet, set: &anyByte}, 1
	case '[':
		set, length := readBracket(rest)
		return step{kind: oneOfSet, set: set}, length
	case '*':
		return readStars(rest, at == 0 || pattern[at-1] == '/')
	case '\\':
		if len(rest) == 1 {
			return step{}, 0
		}
		return step{literal: rest[1]}, 2
	}
	return step{literal: rest[0]}, 1
}

// readStars reads a run of stars. Two or more cross slashes, if they make up a whole part of the path.
func readStars(pattern string, startsPart bool) (step, int) {
	after := strings.TrimLeft(pattern, "*")
	stars := len(pattern) - len(after)
	switch {
	case stars == 1 || !startsPart:
	case after == "" || strings.HasPrefix(after, `\/`):
		return step{kind: everything}, stars
	case after[0] == '/':
		return step{kind: directories}, stars + 1
	}
	return step{kind: withinName}, stars
}

func (g glob) match(text string) bool {
	text, hasPrefix := strings.CutPrefix(text, g.prefix)
	if !hasPrefix {
		return false
	}
	text, hasSuffix := strings.CutSuffix(text, g.suffix)
	if !hasSuffix {
		return false
	}
	if len(g.steps) == 0 {
		return text == ""
	}
	// reached[n] says that the steps so far can match the first n bytes.
	reached := make([]bool, len(text)+1)
	reached[0] = true
	for _, next := range g.steps {
		if !next.advance(reached, text) {
			return false
		}
	}
	return reached[len(text)]
}

// advance moves reached past one step, and reports whether anything is still reached.
func (s step) advance(reached []bool, text string) bool {
	if s.kind == oneByte || s.kind == oneOfSet {
		alive := false
		for n := len(text); n > 0; n-- {
			reached[n] = reached[n-1] && s.accepts(text[n-1])
			alive = alive || reached[n]
		}
		reached[0] = false
		return alive
	}
	begun := false
	for n := range len(text) {
		begun = begun || reached[n]
		slash := text[n] == '/'
		if s.kind == withinName && slash {
			begun = false
		}
		if begun && (slash || s.kind != directories) {
			reached[n+1] = true
		}
	}
	return true
}

func (s step) accepts(b byte) bool {
	if s.kind == oneByte {
		return b == s.literal
	}
	return b != '/' && s.set.has(b)
}
