package gitrules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/input"
)

// The values of an attribute that is given as "name", "-name" and "!name". No text can spell the first two.
const (
	set         = " set"
	unset       = " unset"
	unspecified = ""
)

const (
	blanks    = " \t\r"
	maxMacros = 100
)

// Attributes holds the .gitattributes files that apply to one directory. Nil sets no attribute.
type Attributes struct {
	outer  *Attributes
	dir    string
	rules  []attributeRule
	macros map[string][]assignment
	bytes  int // of this file and the outer ones
}

type attributeRule struct {
	pattern     Pattern
	assignments []assignment
}

type assignment struct{ name, value string }

// With adds the .gitattributes of a directory, which is given from the top of the checkout.
func (a *Attributes) With(dir string, text []byte) (*Attributes, error) {
	inner := &Attributes{outer: a, dir: dir, bytes: len(text)}
	if a == nil {
		inner.macros = map[string][]assignment{"binary": {{name: "text", value: unset}}}
	} else {
		inner.macros = a.macros
		inner.bytes += a.bytes
	}
	if inner.bytes > MaxRuleBytes {
		return nil, fmt.Errorf(".gitattributes files are larger than the limit of %s", input.Size(MaxRuleBytes))
	}
	for line := range lines(text) {
		if len(line) < maxLine {
			inner.addLine(strings.TrimLeft(line, blanks))
		}
	}
	if len(inner.macros) > maxMacros {
		return nil, fmt.Errorf(".gitattributes has more macros than the limit of %d", maxMacros)
	}
	return inner, nil
}

func (a *Attributes) addLine(line string) {
	if line == "" || line[0] == '#' {
		return
	}
	first, rest := cutPattern(line)
	if macro, ok := strings.CutPrefix(first, "[attr]"); ok && macro != "" {
		if a.outer == nil && a.dir == "" { // only the topmost file may define one
			a.macros[macro] = parseAssignments(rest)
		}
		return
	}
	if pattern, ok := ParsePattern(first); ok && first[0] != '!' {
		a.rules = append(a.rules, attributeRule{pattern: pattern, assignments: parseAssignments(rest)})
	}
}

// cutPattern cuts off a line's first word, which may be quoted as in C.
func cutPattern(line string) (pattern, rest string) {
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		pattern, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		return pattern, line[len(quoted):]
	}
	if end := strings.IndexAny(line, blanks); end >= 0 {
		return line[:end], line[end:]
	}
	return line, ""
}

func parseAssignments(text string) []assignment {
	var assignments []assignment
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(blanks, r) }) {
		name, value, hasValue := strings.Cut(word, "=")
		switch {
		case strings.HasPrefix(name, "-"):
			assignments = append(assignments, assignment{name: name[1:], value: unset})
		case strings.HasPrefix(name, "!"):
			assignments = append(assignments, assignment{name: name[1:], value: unspecified})
		case hasValue:
			assignments = append(assignments, assignment{name: name, value: value})
		default:
			assignments = append(assignments, assignment{name: name, value: set})
		}
	}
	return assignments
}

// Conversion says what git does to a file of the directory, given from the top of the checkout.
func (a *Attributes) Conversion(path string) Conversion {
	if a == nil {
		return Conversion{}
	}
	values := map[string]string{}
	for file := a; file != nil; file = file.outer {
		relative := below(file.dir, path)
		for _, rule := range slices.Backward(file.rules) {
			if rule.pattern.Match(relative, false) {
				a.assign(values, rule.assignments)
			}
		}
	}
	return conversionOf(values)
}

// assign goes from the last word to the first, and the first value that an attribute gets stands.
func (a *Attributes) assign(values map[string]string, assignments []assignment) {
	for _, next := range slices.Backward(assignments) {
		if _, decided := values[next.name]; decided {
			continue
		}
		values[next.name] = next.value
		if next.value == set {
			a.assign(values, a.macros[next.name])
		}
	}
}
