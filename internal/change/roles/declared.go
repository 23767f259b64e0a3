package roles

import (
	"bytes"
	"slices"

	"fornax-acquire-exec/internal/lazy"
)

// quoted matches a string without escapes or interpolation, whose text is therefore what a runner reports.
const quoted = `(?:"([^"\\\n$%#]+)"|'([^'\\\n$%]+)'|` + "`([^`\\\\\\n$%]+)`)"

// declarations are how each language declares a test. The group that matches is its name.
var declarations = []textPattern{
	{[]string{".go"}, lazy.Regexp(`(?m)^func ((?:Test|Fuzz)[\pL\pN_]*)\(\w+ \*\w+\.[TF]\)`)},
	{[]string{".py", ".rb"}, lazy.Regexp(`(?m)^[ \t]*(?:async )?def (test\w*)`)},
	{scriptExtensions, lazy.Regexp(`(?m)^[ \t]*(?:await )?(?:it|test|specify)` +
		`(?:\.(?:only|serial|concurrent))?\(\s*` + quoted + `\s*,`)},
	{[]string{".rb"}, lazy.Regexp(`(?m)^[ \t]*(?:it|specify|example|scenario)[ (]+` + quoted)},
	{[]string{".rs"}, lazy.Regexp(`(?m)^[ \t]*#\[(?:\w+::)*test\b[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*` +
		`(?:pub )?(?:async )?fn (\w+)`)},
	{[]string{".java", ".kt", ".groovy"}, lazy.Regexp(`(?m)^[ \t]*@(?:Parameterized|Repeated)?Test\b` +
		"[^;]{0,300}?\\b(?:void|fun)\\s+(?:(\\w+)|`([^`\\n]+)`)\\s*\\(")},
	{[]string{".php"}, lazy.Regexp(`(?m)^[ \t]*(?:public )?function (test\w*)|` +
		`(?:@test\b|#\[Test\])[^;{]{0,300}?\bfunction (\w+)`)},
	{[]string{".php"}, lazy.Regexp(`(?m)^[ \t]*(?:it|test)\(\s*` + quoted + `\s*,`)},
	{[]string{".bats"}, lazy.Regexp(`(?m)^[ \t]*@test\s+` + quoted)},
}

// Declared lists, sorted, the tests that a file's text seems to declare, as the names or the last parts of the names
// that runners report. It goes by patterns, so it misses tests whose names are computed.
func Declared(name string, text []byte) []string {
	text = decoded(text)
	var names []string
	for _, declaration := range declarations {
		if !declaration.isFor(name) {
			continue
		}
		for _, groups := range declaration.pattern().FindAllSubmatch(text, -1) {
			names = append(names, string(bytes.Join(groups[1:], nil)))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
