package gitrules

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"fornax-acquire-exec/tests/gitscript"
)

var (
	dirNames  = []string{"a", "b", "ab"}
	fileNames = []string{"c", "ac", "a.go", "c.py", "B", "1", "-", "]", "[", "!c", "#", "*", "a ", "a b", `\`, "é"}
	pieces    = []string{
		"a", "b", "c", "a", "b", "/", "/", "/", "*", "*", "*", "**", "**/", "/**", "?", ".go", ".py", " ", "!", "#",
		"[a-c]", "[!c]", "[^a]", "[]]", "[a-]", "[c-a]", "[--a]", "[a-c-1]", "[/a]", `[\]]`, `[a-\c]`, "[", "]", "-",
		"[[:alpha:]]", "[[:upper:][:digit:]]", "[[:punct:]]", "[[:nope:]]", "[[:a]", `\`, `\*`, `\ `, `\/`, "é",
	}
	// Versions of git disagree about stars that follow a literal start and end a part, as in a**/b.
	disputed = regexp.MustCompile(`^[^*?[\\]*[^*?[\\/]\*\*+(\\?/|\s*$)`)
)

func patterns() *rapid.Generator[string] {
	words := rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 4)
	joined := rapid.Map(words, func(words []string) string { return strings.Join(words, "") })
	return joined.Filter(func(pattern string) bool { return !disputed.MatchString(pattern) })
}

// everyPath lists files of every name in directories of every name, two deep.
func everyPath() []string {
	dirs := []string{""}
	for _, outer := range dirNames {
		dirs = append(dirs, outer)
		for _, inner := range dirNames {
			dirs = append(dirs, outer+"/"+inner)
		}
	}
	var paths []string
	for _, dir := range dirs {
		for _, name := range fileNames {
			paths = append(paths, path.Join(dir, name))
		}
	}
	return paths
}

func write(t require.TestingT, top, name, text string) {
	file := filepath.Join(top, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
	require.NoError(t, os.WriteFile(file, []byte(text), 0o644))
}

// ignored judges a path as a walk from the top would.
func ignored(t *rapid.T, texts map[string]string, file string) bool {
	var rules *Ignores
	dir := ""
	for name := range strings.SplitSeq(file, "/") {
		inner, err := rules.With(dir, []byte(texts[dir]))
		require.NoError(t, err)
		rules = inner
		dir = path.Join(dir, name)
		if rules.Match(dir, dir != file) {
			return true
		}
	}
	return false
}

func TestIgnoresAgreeWithGit(t *testing.T) {
	top := t.TempDir()
	gitscript.Run(t, top, "git init -q")
	for _, file := range everyPath() {
		write(t, top, file, "")
	}
	line := rapid.Custom(func(t *rapid.T) string {
		negation := rapid.SampledFrom([]string{"", "", "!"}).Draw(t, "negation")
		end := rapid.SampledFrom([]string{"\n", "\n", "\r\n", "/\n", "  \n"}).Draw(t, "end")
		return negation + patterns().Draw(t, "pattern") + end
	})
	rapid.Check(t, func(t *rapid.T) {
		texts := map[string]string{}
		for _, dir := range []string{"", "a", "a/b"} {
			start := rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "start")
			texts[dir] = start + strings.Join(rapid.SliceOfN(line, 0, 6).Draw(t, "lines"), "")
			write(t, top, path.Join(dir, ".gitignore"), texts[dir])
		}
		untracked := strings.Split(gitscript.Run(t, top, "git ls-files -z --others --exclude-standard"), "\x00")
		for _, file := range everyPath() {
			require.Equal(t, !slices.Contains(untracked, file), ignored(t, texts, file), "%q under %q", file, texts)
		}
	})
}

// What git checks out, and what it stores again, is what the attributes and the conversions say.
func TestConversionsAgreeWithGit(t *testing.T) {
	top := t.TempDir()
	gitscript.Run(t, top, "git init -q")
	files := []string{"c.py", "a b", "a/c.py", "a/b/a.go"}
	picks := rapid.SampledFrom([]string{"*", "*", "*.py", "/c.py", "a/**", "b/*", "a/", `"a b"`, "!*", "[attr]mine"})
	words := rapid.SampledFrom([]string{
		"text", "-text", "!text", "text=auto", "text=auto", "eol=crlf", "eol=crlf", "eol=crlf", "eol=lf", "-eol",
		"binary", "-binary", "crlf", "-crlf", "crlf=input", "mine", "-mine", "text=other",
	})
	line := rapid.Custom(func(t *rapid.T) string {
		return picks.Draw(t, "pick") + "\t" + strings.Join(rapid.SliceOfN(words, 1, 3).Draw(t, "words"), " ") + "\n"
	})
	bits := rapid.SampledFrom([]string{"\n", "\n", "\r\n", "\r", "\x00", "\x01", "\x1a", strings.Repeat("x", 127), "y"})
	rapid.Check(t, func(t *rapid.T) {
		content := strings.Join(rapid.SliceOfN(bits, 0, 5).Draw(t, "content"), "")
		write(t, top, ".git/content", content)
		rules := map[string]*Attributes{}
		var outer *Attributes
		for _, dir := range []string{"", "a"} {
			text := strings.Join(rapid.SliceOfN(line, 0, 4).Draw(t, "lines"), "")
			write(t, top, path.Join(dir, ".gitattributes"), text)
			inner, err := outer.With(dir, []byte(text))
			require.NoError(t, err)
			rules[dir] = inner
			outer = inner
		}
		file := rapid.SampledFrom(files).Draw(t, "file")
		conversion := rules[""].Conversion(file)
		if strings.HasPrefix(file, "a/") {
			conversion = rules["a"].Conversion(file)
		}
		got := gitscript.Run(t, top, `file='`+file+`'
			git cat-file --filters --path="$file" $(git hash-object -w --no-filters .git/content); printf '|'
			git cat-file blob $(git hash-object -w --path="$file" .git/content); printf '|'`)
		want := string(conversion.CheckOut([]byte(content))) + "|" + string(conversion.CheckIn([]byte(content))) + "|"
		require.Equal(t, got, want)
	})
}

func TestManyStarsDoNotBacktrack(t *testing.T) {
	pattern, ok := ParsePattern(strings.Repeat("*a", 100) + "*b*")
	require.True(t, ok)
	assert.False(t, pattern.Match(strings.Repeat("a", 255), false))
}

func TestRulesPastTheLimitAreRefused(t *testing.T) {
	half := []byte(strings.Repeat("#", MaxRuleBytes/2+1))
	ignores, err := (*Ignores)(nil).With("", half)
	require.NoError(t, err)
	_, err = ignores.With("a", half)
	assert.ErrorContains(t, err, "limit of 1 MiB")
	attributes, err := (*Attributes)(nil).With("", half)
	require.NoError(t, err)
	_, err = attributes.With("a", half)
	assert.ErrorContains(t, err, "limit of 1 MiB")
}

func TestTooManyMacrosAreRefused(t *testing.T) {
	var text []byte
	for i := range maxMacros {
		text = fmt.Appendf(text, "[attr]m%d text\n", i)
	}
	_, err := (*Attributes)(nil).With("", text)
	assert.ErrorContains(t, err, "more macros")
}

func FuzzRules(f *testing.F) {
	f.Add("[attr]m m text\n\"a\\142\" m\n![[:alpha:]-]**/\\ \n", "a/b")
	f.Add("version https://git-lfs.github.com/spec/v1\noid sha256:"+strings.Repeat("a", 64)+"\nsize 1\n", "")
	f.Fuzz(func(t *testing.T, text, file string) {
		if ignores, err := (*Ignores)(nil).With("", []byte(text)); err == nil {
			ignores.Match(file, false)
		}
		if attributes, err := (*Attributes)(nil).With("", []byte(text)); err == nil {
			conversion := attributes.Conversion(file)
			assert.False(t, conversion.CRLF && conversion.Text == TextNever)
		}
		if pointer, ok := ParsePointer([]byte(text)); ok {
			assert.True(t, filepath.IsLocal(pointer.Path()))
		}
	})
}
