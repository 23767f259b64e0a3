package hunks

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func always(trial Trial) Try {
	return func(context.Context, map[string][]byte) Trial { return trial }
}

// inTurn gives each trial the next result, and repeats the last.
func inTurn(results ...Result) Try {
	return func(context.Context, map[string][]byte) Trial {
		result := results[0]
		if len(results) > 1 {
			results = results[1:]
		}
		return Trial{Result: result}
	}
}

func summary(hunks []document.Hunk) []string {
	var lines []string
	for _, h := range hunks {
		lines = append(lines, fmt.Sprintf("%s:%d %s", h.File, h.Line, h.Result))
	}
	return lines
}

// running really runs a command on the files. Unless Go says that it did not build, any failure is a test's, and
// comes without its output.
func running(t *testing.T, files []File, argv ...string) Try {
	if _, err := exec.LookPath(argv[0]); err != nil && os.Getenv("FORNAX_TEST_NO_SKIP") == "" {
		t.Skip(err)
	}
	try := func(ctx context.Context, edits map[string][]byte) Trial {
		dir := t.TempDir()
		for _, f := range files {
			contents, isEdited := edits[f.Path]
			if !isEdited {
				contents = f.After
			}
			if contents != nil {
				require.NoError(t, os.WriteFile(filepath.Join(dir, f.Path), contents, 0o600))
			}
		}
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		switch {
		case err == nil:
			return Trial{Result: Passed}
		case bytes.Contains(output, []byte("[build failed]")):
			return Trial{Result: DidNotBuild, Output: string(output)}
		}
		return Trial{Result: Failed}
	}
	require.Equal(t, Passed, try(t.Context(), nil).Result)
	return try
}

func same(path, text string) File { return changed(path, text, text) }

func TestGoHunksThatDoNotBuildAlone(t *testing.T) {
	t.Parallel()
	files := []File{
		same("go.mod", "module a\n"),
		same("a_test.go", `package a
import "testing"
func TestName(t *testing.T) {
	if Name(" a ") != "A" || Twice(2) != 4 {
		t.Fail()
	}
}`),
		changed("a.go", `package a
import "bytes"
func Name(s string) string {
	s = string(bytes.TrimSpace([]byte(s)))
	return s
}
`, `package a
import "strings"
func Name(s string) string {
	s = strings.ToUpper(strings.TrimSpace(s))
	return s
}
func Twice(n int) int { return n * 2 }
func Idle(n int) int { return n }
`),
	}
	judged := Of(files).Judge(t.Context(), running(t, files, "go", "test", "-vet=off"))
	want := []string{"a.go:2 noticed", "a.go:4 noticed", "a.go:7 noticed", "a.go:8 unnoticed"}
	require.Equal(t, want, summary(judged))
	assert.Equal(t, []string{"goes with a.go:4"}, judged[0].Tried)
	assert.Equal(t, []string{"undone: does not build", "undone with a.go:2: failed"}, judged[1].Tried)
	assert.Equal(t, []string{"undone: does not build", "line 7, returns zero: failed"}, judged[2].Tried)
}

// But for the fixes, the test passes without each change. Undoing one hunk may fail it by a missing name or bad syntax.
func TestAMissingNameOrBracketIsNoNotice(t *testing.T) {
	runners := map[string][]string{
		"a.py": {"python3", "-BS", "-c", "from a import *; assert f(1) == 1"},
		"a.js": {"node", "-e", "process.exit(require('./a.js')(1) === 1 ? 0 : 1)"},
		"a.sh": {"sh", "-c", `. ./a.sh; [ "$(f 1)" = 1 ]`},
	}
	inFunction := func(path, format string) func(before, after string) File {
		return func(before, after string) File {
			return changed(path, fmt.Sprintf(format, before), fmt.Sprintf(format, after))
		}
	}
	python := inFunction("a.py", "def f(n):\n  %s\n  return n\n")
	js := inFunction("a.js", "module.exports = n => {\n  %s\n  return n\n}\n")
	shell := inFunction("a.sh", "f() {\n  %s\n}\n")
	for name, c := range map[string]struct {
		file    File
		noticed []int
	}{
		"a new file":         {file: File{Path: "a.py", After: []byte("globals().update(f=abs)\n")}},
		"a re-export":        {file: changed("a.py", "pass\n", "pass\nfrom operator import abs as f\n")},
		"a new parameter":    {file: changed("a.py", "def f():\n  return 1\n", "def f(n):\n  return 1\n")},
		"a renamed local":    {file: python("a = 0\n  n\n  id(a)", "b = 0\n  n\n  id(b)")},
		"a loop variable":    {file: python("for a in [n]:\n    n\n    id(a)", "for b in [n]:\n    n\n    id(b)")},
		"a moved local":      {file: python("n\n  -n\n  a = n\n  +n", "a = n\n  n\n  -n\n  +n\n  id(a)")},
		"a dropped import":   {file: python("import os\n  n\n  id(os)", "n")},
		"a module's name":    {file: python("from os import sep\n  n", "import os\n  from os import sep\n  id(os)")},
		"a new check":        {file: python("n\n  +n\n  -n", "n\n  big = n > 9\n  +n\n  if big: return 0\n  -n")},
		"a name in a string": {file: python("a = n\n  n\n  f'{a}'", "n")},
		"a needed local":     {file: python("n\n  id(a)", "a = n\n  n\n  id(a)")},
		"a new try":          {file: python("if n:\n    n", "try:\n    n\n  finally:\n    pass")},
		"a new block":        {file: js("void n", "for (const a of [n]) {\n    void n\n  }")},
		"a moved let":        {file: js("let a\n  void n\n  void 0n", "void n\n  void 0n\n  let a")},
		"a new if":           {file: shell("echo $1", "if :; then\n    echo $1\n  fi")},

		"a fix in Python":     {python("n = 0", "n = +n"), []int{2}},
		"a fix in JavaScript": {js("n++", "void n"), []int{2}},
		"a fix in the shell":  {shell("echo", "echo $1"), []int{2}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := []File{c.file}
			judged := Of(files).Judge(t.Context(), running(t, files, runners[c.file.Path]...))
			require.NotEmpty(t, judged)
			var noticed []int
			for _, h := range judged {
				if h.Result == document.Noticed {
					noticed = append(noticed, h.Line)
				}
			}
			assert.Equal(t, c.noticed, noticed, judged)
		})
	}
}

func TestWhatTrialsAddUpTo(t *testing.T) {
	one := changed("a.go", "func f() {\n\tg(1)\n}\n", "func f() {\n\tg(2)\n}\n")
	wrapped := changed("a.go", "func f() {\n\tg()\n}\n", "func f() {\n\tif a {\n\t\tg()\n\t}\n}\n")
	for name, c := range map[string]struct {
		file File
		try  Try
		want document.HunkResult
	}{
		"undoing fails a test":    {one, inTurn(Failed), document.Noticed},
		"undoing passes":          {one, inTurn(Passed, Failed), document.Unnoticed},
		"a mutation fails a test": {one, inTurn(DidNotBuild, Passed, Failed), document.Noticed},
		"mutations pass":          {one, inTurn(DidNotBuild, Passed), document.Unnoticed},
		"nothing builds":          {one, inTurn(DidNotBuild), document.Unjudged},
		"nothing answers":         {one, inTurn(Unknown), document.Unjudged},

		"a name is missing":    {one, always(Trial{Result: Failed, Output: "E  NameError: name"}), document.Unjudged},
		"a test's build fails": {one, always(Trial{Result: Failed, Output: "./a.go:2:1: no"}), document.Unjudged},

		"only its group fails":             {wrapped, inTurn(DidNotBuild, Failed, DidNotBuild), document.Noticed},
		"its group fails, but not its own": {wrapped, inTurn(DidNotBuild, Failed, Passed), document.Unnoticed},
		"its own trial has no answer":      {wrapped, inTurn(DidNotBuild, Failed, Unknown), document.Unjudged},
	} {
		assert.Equal(t, c.want, Of([]File{c.file}).Judge(t.Context(), c.try)[0].Result, name)
	}
}

func TestAPieceOfAnAdditionMayBreakAScript(t *testing.T) {
	files := []File{changed("a.sh", "a\n", "a\n"+strings.Repeat("b\n", 2*maxPieceLines))}
	judged := Of(files).Judge(t.Context(), always(Trial{Result: Failed}))
	assert.Equal(t, []string{"a.sh:2 unjudged", "a.sh:22 unjudged"}, summary(judged))
}

func TestAReExportGoesWithItsDefinition(t *testing.T) {
	files := []File{changed("__init__.py", "", "from .a import f\n"), changed("a.py", "", "def f():\n  return g()\n")}
	judged := Of(files).Judge(t.Context(), always(Trial{Result: Failed}))
	assert.Equal(t, []string{"__init__.py:1 noticed", "a.py:1 noticed"}, summary(judged))
	assert.Contains(t, judged[0].Tried, "goes with a.py:1")
}

func TestAHunkIsUndoneWithThoseThatTheCompilerBlames(t *testing.T) {
	files := []File{
		changed("a.go", "old()\na2()\na3()\nb()\nc()\nd()\ne()\n", "A()\nb()\nC()\nd()\nE()\n"),
		changed("b.go", "func old(n int) {\n}\n", "func old() {\n}\n"),
	}
	for output, want := range map[string]string{
		"./a.go:5:1: wrong":                "undone with a.go:3: passed",
		"./a.go:7:1: wrong":                "undone with a.go:5: passed",
		"./a.go:1:1: too few for old":      "undone with b.go:1: passed",
		"a.go:99999999999999999999: wrong": "undone: does not build",
	} {
		trial := Trial{Result: DidNotBuild, Output: output}
		tried := Of(files).Judge(t.Context(), func(context.Context, map[string][]byte) Trial {
			defer func() { trial = Trial{Result: Passed} }()
			return trial
		})[0].Tried
		assert.Equal(t, want, tried[len(tried)-1], output)
	}
}

func TestWhatIsLeftWhenTimeEndsIsUnjudged(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	set := Of([]File{changed("a.go", "a()\nb()\nc()\n", "A()\nb()\nC()\n")})
	judged := set.Judge(ctx, func(context.Context, map[string][]byte) Trial {
		cancel()
		return Trial{Result: Failed, By: []record.Masked{"one", "two", "three", "four"}}
	})
	assert.Equal(t, []string{"a.go:1 noticed", "a.go:3 unjudged"}, summary(judged))
	assert.Equal(t, []record.Masked{"one", "two", "three"}, judged[0].By)
}

// The bytes that are allocated stand for the work, since time depends on the host.
func TestWorkGrowsWithTheChange(t *testing.T) {
	numbered := func(n int, format string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	for name, work := range map[string]func(n int){
		"files that share names": func(n int) {
			var files []File
			for i := range n {
				before := "func old() {\n}\nfunc f() {\n\told()\n}\n"
				files = append(files, changed(fmt.Sprint(i, "/a.go"), before, strings.ReplaceAll(before, "old", "now")))
			}
			set := Of(files)
			require.LessOrEqual(t, len(set.hunks[0].needs), 2*(maxGroup+1))
			set.Judge(t.Context(), always(Trial{Result: DidNotBuild, Output: "a.go:1: old now"}))
		},
		"hunks of one file": func(n int) {
			before := "package a\n" + numbered(n, "func f%d() int {\n\treturn a\n}\n")
			set := Of([]File{changed("a.go", before, strings.ReplaceAll(before, "return a", "return b"))})
			require.Len(t, set.hunks, n)
			for _, h := range set.hunks {
				require.Len(t, h.mutations(), 1)
			}
		},
	} {
		allocated := func(n int) uint64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			work(n)
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		assert.Less(t, allocated(1000), 6*allocated(250), name)
	}
}

func FuzzJudge(f *testing.F) {
	for i := range languages {
		f.Add(uint8(i), "import a\nfunc f(a) {\n\tif a < 1 {\n\t\treturn `a`\n\t}\n}",
			"def f():\n  x = 'b' /* c\n */ # d\n", "a.go:2")
		f.Add(uint8(i), "a <<EOF\nb\nEOF\n", "package a\nfunc f() int { return g(1) }\n", "\x00\x01\x02\x03")
	}
	// The output is also the script of the trials' results.
	f.Fuzz(func(t *testing.T, language uint8, before, after, output string) {
		path := "a" + languages[int(language)%len(languages)].extensions[0]
		require.Empty(t, Of([]File{same(path, after)}).hunks)
		set := Of([]File{changed(path, before, after)})
		var results []Result
		judged := set.Judge(t.Context(), func(_ context.Context, edits map[string][]byte) Trial {
			require.Len(t, edits, 1)
			require.NotEqual(t, after, string(edits[path]))
			result := DidNotBuild
			if len(results) < len(output) {
				result = Result(output[len(results)] % 4)
			}
			results = append(results, result)
			return Trial{Result: result, Output: output}
		})
		require.LessOrEqual(t, len(results), set.MostTrials())
		for _, h := range judged {
			require.True(t, h.Result != document.Noticed || slices.Contains(results, Failed))
			require.True(t, h.Result != document.Unnoticed || slices.Contains(results, Passed))
			require.LessOrEqual(t, h.Line, strings.Count(after, "\n")+1)
		}
		if len(set.hunks) > 0 {
			require.Contains(t, undone(set.hunks), path)
		}
	})
}
