package roles

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// inSourceTests starts vitest's tests in a file of code.
const inSourceTests = "import.meta.vitest"

// inlineTests match the tests that cannot be taken out of a file's code.
var inlineTests = []textPattern{
	// A doctest goes on to a blank line or the docstring's end.
	{[]string{".py"}, lazy.Regexp(`(?s)>>> .*?(?:\n\s*\n|"""|'''|\z)`)},
	{[]string{".rs"}, lazy.Regexp(`(?s)//[/!] *` + "(?:```|~~~).*?(?:```|~~~|\\z)")},
	// Code that asks whether it is being tested, and macros that make tests.
	{[]string{".rs"}, lazy.Regexp(`cfg(?:_attr|!)?\([^)\n]*\btest\b.*|#\[test\](?s:.*)`)},
	{scriptExtensions, lazy.Regexp(regexp.QuoteMeta(inSourceTests) + `(?s:.*)`)},
}

func mayHoldTests(name string) bool {
	return slices.ContainsFunc(inlineTests, func(p textPattern) bool { return p.isFor(name) })
}

func inlineTestsDiffer(name, base, side string) bool {
	base = strings.ReplaceAll(base, "\r\n", "\n")
	side = strings.ReplaceAll(side, "\r\n", "\n")
	return slices.ContainsFunc(inlineTests, func(p textPattern) bool {
		return p.isFor(name) && !slices.Equal(p.pattern().FindAllString(base, -1), p.pattern().FindAllString(side, -1))
	})
}

// A textPattern is looked for in the files of one language.
type textPattern struct {
	extensions []string
	pattern    lazy.Pattern
}

func (p textPattern) isFor(name string) bool {
	return slices.Contains(p.extensions, path.Ext(name))
}
