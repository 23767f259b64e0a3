package hunks

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func changed(path, before, after string) File {
	return File{Path: path, Before: []byte(before), After: []byte(after)}
}

func TestWhatMakesAHunk(t *testing.T) {
	for name, c := range map[string]struct {
		path, before, after string
		lines               []int
	}{
		"a comment":           {"a.go", "x := 1\n", "// Why.\nx := 1 /* and\nhow */\n", nil},
		"spaces and wrapping": {"a.go", "f(a,b)\n", "\nf(\n\ta,\n\tb,\n)\n", nil},
		"BOM and CRLF":        {"a.py", "if a:\n  b('''\n''')\n", "\ufeffif a:\r\n  b('''\r\n''')\r\n", nil},
		"a docstring":         {"a.py", "def f():\n  g()\n", "def f():\n  '''Does\n  g.'''\n  g()\n", nil},
		"quotes":              {"a.js", "f('a')\n", "f(\"a\")\n", nil},
		"a shell's comment":   {"a.sh", "echo $#\n", "echo $# # how many\n", nil},
		"prose":               {"docs/a.md", "a\n", "b\n", nil},
		"dependencies":        {"go.mod", "go 1.21\n", "go 1.22\n", nil},

		"two places":             {"a.go", "a()\nb()\nc()\n", "A()\nb()\n// Why.\nC()\n", []int{1, 4}},
		"a removal":              {"a.go", "a()\nb()\nc()\n", "a()\nc()\n", []int{2}},
		"a build constraint":     {"a.go", "package a\n", "//go:build never\n\npackage a\n", []int{1}},
		"cgo's comment":          {"a.go", "// int n = 1;\nimport \"C\"\n", "// int n = 2;\nimport \"C\"\n", []int{1}},
		"a shebang":              {"a.sh", "#!/bin/sh\n", "#!/bin/sh -e\n", []int{1}},
		"Python's indentation":   {"a.py", "if a:\n  b()\n  c()\n", "if a:\n  b()\nc()\n", []int{3}},
		"a tuple's comma":        {"a.py", "a = (\n  1\n)\n", "a = (\n  1,\n)\n", []int{2}},
		"a break after return":   {"a.js", "return {}\n", "return\n{}\n", []int{1}},
		"a comment in a string":  {"a.go", "s := `\n// a\n`\n", "s := `\n// b\n`\n", []int{1}},
		"a comment in a regexp":  {"a.js", "r = / //; a()\n", "r = / //; b()\n", []int{1}},
		"a here-document":        {"a.sh", "cat <<EOF\n# a\nEOF\n", "cat <<EOF\n# b\nEOF\n", []int{1}},
		"Ruby's append":          {"a.rb", "a << b\nc\n", "a << b\nd\n", []int{2}},
		"code after a lone CR":   {"a.py", "a()\n", "a()\n# why\rb()\n", []int{2}},
		"code after U+2028":      {"a.js", "a()\n", "a()\n// why\u2028b()\n", []int{2}},
		"code after an escape":   {"A.java", "a();\n", "a();\n// \\u000a b();\n", []int{2}},
		"code after a comment":   {"a.go", "a/*\n// */ + 1\n", "a/*\n// */ + 2\n", []int{2}},
		"an unknown language":    {"Makefile", "a:\n\tb\n", "a:\n b\n", []int{2}},
		"a script named history": {"bin/history", "a\n", "b\n", []int{1}},
		"UTF-16":                 {"a.py", "\xff\xfea\x00\n\x00b\x00", "\xff\xfea\x00\n\x00c\x00", []int{1}},
		"each new function":      {"a.py", "", "def f():\n  a()\n\n@cached\ndef g():\n  b()\n", []int{1, 4}},
		"a long addition":        {"a.py", "", strings.Repeat("a()\n", 45), []int{1, 21}},
	} {
		var lines []int
		for _, h := range Of([]File{changed(c.path, c.before, c.after)}).hunks {
			lines = append(lines, h.line)
		}
		assert.Equal(t, c.lines, lines, name)
	}
}

func TestUndoingEveryHunkGivesTheBase(t *testing.T) {
	for name, f := range map[string]File{
		"a replacement":       changed("a.go", "a()\nb()\nc()\n", "A()\nb()\nC()\n"),
		"a removed last line": changed("a.go", "a()\nb()", "a()\n"),
		"an emptied file":     changed("a.go", "a()\n", ""),
		"blank lines":         changed("a.txt", "a\n\n\nb\n", "a\nb\n\n"),
		"a binary file":       changed("a.bin", "\x00a", "\x00b"),
		"a new file":          {Path: "a.go", After: []byte("// Why.\npackage a\n")},
		"a new empty file":    {Path: "__init__.py", After: []byte{}},
		"a deleted file":      {Path: "a.go", Before: []byte("// Why.\npackage a\n")},
	} {
		assert.Equal(t, map[string][]byte{f.Path: f.Before}, undone(Of([]File{f}).hunks), name)
	}
}

func TestMutations(t *testing.T) {
	around := map[string]string{
		".go": "package a\nfunc f() (int, error) {\n\t%s\n}\n",
		".py": "def f():\n\t%s\n",
		".js": "function f() {\n\t%s\n}\n",
		".rb": "def f\n\t%s\nend\n",
		".sh": "f() {\n\t%s\n}\n",
		"":    "%s\n",
	}
	for _, c := range []struct {
		extension, code string
		want            []string
	}{
		{".go", "ok := a < 2", []string{"ok := a >= 2", "ok := a < 3"}},
		{".go", "if b := g(); b {\n\t}", []string{"if b := g(); !(b) {\n\t}"}},
		{".go", "return g()", []string{"if true { return *new(int), *new(error) }; return g()"}},
		{".go", "a.b = true", []string{"if false { a.b = true }", "a.b = false"}},
		{".py", "if a: return b", []string{"if not (a): return b"}},
		{".py", "a = g('name')", []string{"a = None", "a = g('Xname')"}},
		{".go", "a[i], b = b, a[i]", []string{"if false { a[i], b = b, a[i] }"}},
		{".go", "a := '≠'", []string{"a := 'X'"}},
		{".py", "raise E()", []string{"if False: raise E()"}},
		{".js", "if (a) { g() }", []string{"if (!((a))) { g() }"}},
		{".js", "let a = b; let c", []string{"let a = undefined; let c"}},
		{".sh", "sleep 1 > a", []string{"sleep 2 > a"}},
		{"", "a == true", []string{"a == false"}},

		// Each of these would lose a name or its syntax.
		{".py", "a = None", nil},
		{".py", "for a in b: g(a)", nil},
		{".py", "a.b, c = None, None", nil},
		{".py", "global a", nil},
		{".js", "var a = b, c", nil},
		{".js", "g.and(True, g.true)", []string{"if (false) { g.and(True, g.true) }"}},
		{".js", "g(require('module'))", []string{"if (false) { g(require('module')) }"}},
		{".js", "switch (a) {\n\tcase b:\n\t\tbreak\n\t}", nil},
		{".js", "g({\n\t\ta: b\n\t}).c", nil},
		{".rb", "class A < B\n\tend", nil},
		{".rb", "a = begin\n\tend", []string{"a = nil"}},
	} {
		prefix, suffix, _ := strings.Cut(around[c.extension], "%s")
		set := Of([]File{changed("a"+c.extension, prefix+suffix, prefix+c.code+suffix)})
		require.Len(t, set.hunks, 1, c.code)
		var got []string
		for _, m := range set.hunks[0].mutations() {
			text := string(set.hunks[0].file.edited(m.edit))
			got = append(got, strings.TrimSuffix(strings.TrimPrefix(text, prefix), suffix))
		}
		assert.Equal(t, c.want, got, c.code)
	}
}

func TestTextPastALimitIsOneHunk(t *testing.T) {
	padded := func(path string, size int) File {
		padding := "\n" + strings.Repeat(" ", size-len("a\nb\nc")) + "b\n"
		return changed(path, "a"+padding+"c", "A"+padding+"C")
	}
	assert.Len(t, Of([]File{padded("a.go", maxFileSize)}).hunks, 2)
	assert.Len(t, Of([]File{padded("a.go", maxFileSize+1)}).hunks, 1)

	const fit = maxTotalSize / (2 * maxFileSize)
	var files []File
	for i := range fit + 1 {
		files = append(files, padded(fmt.Sprint(i, ".go"), maxFileSize))
	}
	assert.Len(t, Of(files).hunks, 2*fit+1)
}
