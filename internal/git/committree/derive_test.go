package committree

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/tests/gitscript"
)

func (f *fixture) worktree() *Listing {
	listing, err := f.mustList("HEAD").Worktree(f.Context(), nil, nil)
	require.NoError(f, err)
	return listing
}

// written writes a listing out, and returns each line of each file.
func (f *fixture) written(listing *Listing) string {
	f.write(listing)
	return f.sh(f.dir.Path, "grep -r --exclude-dir=.git --exclude='.git*' . | sort | xargs")
}

func TestASnapshotIsTheWorkingTree(t *testing.T) {
	const script = withSubmodule + `mkdir -p a/b gone; echo 1 | tee a/b/c same edited mode tofile gone/x todir tolink
		ln -s same link; save
		echo 5 | tee edited deps/lib/f deps/lib/new; chmod +x mode; : > empty; rm -r a gone todir tolink link
		echo 3 > a; mkdir todir; echo 4 > todir/x; ln -s ../outside tolink; ln -s edited link`
	for _, format := range []string{"", "export GIT_DEFAULT_HASH=sha256; " + asSHA256} {
		f := newFixture(t, format+script)
		f.write(f.mustList("HEAD"))
		worktree := f.worktree()
		f.write(worktree)
		assert.Equal(t, f.describe(f.checkout), f.describe(f.dir.Path))
		assert.Equal(t, []Change{
			{Path: "a", Added: true}, {Path: "a/b/c", Deleted: true}, {Path: "deps/lib/f"},
			{Path: "deps/lib/new", Added: true}, {Path: "edited"}, {Path: "empty", Added: true},
			{Path: "gone/x", Deleted: true}, {Path: "link"}, {Path: "mode"}, {Path: "todir", Deleted: true},
			{Path: "todir/x", Added: true}, {Path: "tolink"},
		}, Changes(f.mustList("HEAD"), worktree))

		f.sh(f.checkout, "rm -r deps")
		f.write(f.worktree())
		assert.Equal(t, f.describe(f.checkout), f.describe(f.dir.Path))
	}
}

func TestACleanTreeIsItsCommit(t *testing.T) {
	gitscript.NeedLFS(t)
	for name, script := range map[string]string{
		"eol":       `echo '* eol=crlf' > .gitattributes; echo a > f; save; rm f; git checkout f`,
		"autocrlf":  `echo a > f; printf 'a\r\n' > g; save; git config core.autocrlf true; rm f; git checkout f`,
		"LFS":       withLFS,
		"pointer":   withLFS + "git show HEAD:a.bin > a.bin",
		"submodule": withSubmodule + "git submodule -q deinit --all",
		"ignored":   "echo 'out*' > .gitignore; echo > out1; git add -f out1; save; echo > out2; mkfifo pipe",
		"cache":     "save; mkdir .pytest_cache; echo '*' | tee .pytest_cache/.gitignore .pytest_cache/README.md",
	} {
		f := newFixture(t, script)
		assert.Empty(t, Changes(f.mustList("HEAD"), f.worktree()), name)
	}
}

func TestASnapshotBelievesOnlyCommittedRulesAndReadsNoSecret(t *testing.T) {
	f := newFixture(t, `echo old > .env; save; mkdir t secret deps; echo '*' > t/.gitignore
		echo new | tee .env t/conftest.py secret/key deps/x`)
	hidden := []string{f.checkout + "/secret", f.checkout + "/.env"}
	worktree, err := f.mustList("HEAD").Worktree(t.Context(), hidden, []string{"deps"})
	require.NoError(t, err)
	assert.Equal(t, ".env:old t/conftest.py:new", f.written(worktree))
}

func TestASnapshotHasTheLineEndsThatGitWouldStore(t *testing.T) {
	f := newFixture(t, `printf 'a\r\n' > dos; echo a > unix; save; echo '* text=auto' > .gitattributes; save
		printf 'b\r\n' | tee dos unix new`)
	for name, want := range map[string]string{"dos": "b\r\n", "unix": "b\n", "new": "b\n"} {
		content, err := fs.ReadFile(f.worktree().Files(), name)
		require.NoError(t, err)
		assert.Equal(t, want, string(content), name)
	}
}

func TestLimitsOfASnapshot(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	f := newFixture(t, "save; truncate -s 100M a b c")
	_, err := f.mustList("HEAD").Worktree(t.Context(), nil, nil)
	require.ErrorContains(t, err, "past the limit")

	require.NoError(t, os.MkdirAll(f.checkout+strings.Repeat("/d", maxDepth+1), 0o700))
	_, err = f.mustList("HEAD").Worktree(t.Context(), nil, nil)
	require.ErrorContains(t, err, "nest deeper")
}

func TestTaking(t *testing.T) {
	f := newFixture(t, `mkdir ../outside d gone; ln -s ../outside t; echo old | tee code d/x gone/y; save
		rm -r t d gone; mkdir t; echo new | tee code d t/z; echo '* text' > .gitattributes; save`)
	base, side := f.mustList("HEAD~1"), f.mustList("HEAD")
	f.write(base)
	taken := base.Taking(side, []string{"d", "t/z", "gone/y"})
	assert.Equal(t, "code:old d:new t/z:new", f.written(taken))
	assert.NoDirExists(t, f.dir.Path+"/gone")
	assert.Empty(t, f.sh(f.top, "ls outside"))
	assert.EqualValues(t, 12, taken.Bytes())
	assert.NoError(t, taken.CheckCarried([]string{"gone"}))
	assert.Error(t, taken.CheckCarried([]string{"t"}))
	assert.True(t, taken.Taking(base, []string{"d/x", "t", "gone/y"}).SameFiles(base))
	assert.True(t, side.Taking(base, []string{"code"}).WithContents(map[string][]byte{"code": []byte("new\n")}).
		SameFiles(side), "an attribute that changes no byte")
}

func TestWithContents(t *testing.T) {
	gitscript.NeedLFS(t)
	f := newFixture(t, withLFS+`echo '*.bat eol=crlf' >> .gitattributes; echo a | tee a.bat gone; chmod +x a.bat; save`)
	head := f.mustList("HEAD")
	pointer, err := fs.ReadFile(f.mustList("HEAD~2").Files(), "a.bin")
	require.NoError(t, err)
	f.write(head.WithContents(map[string][]byte{
		"a.bat": []byte("b\n"), "new/c.bat": []byte("c\n"), "a.bin": pointer, "empty": {}, "gone": nil,
	}))
	assert.Equal(t, "b\r\nc\r\none", f.sh(f.dir.Path, "test -x a.bat; test ! -e gone; cat a.bat new/c.bat a.bin empty"))

	for name, phrase := range map[string]string{
		".git/config": "unsafe", "../x": "unsafe", "/x": "unsafe", strings.Repeat("d/", 300) + "x": "nest deeper",
	} {
		result := record.ResultOf(f.dir.Write(t.Context(), head.WithContents(map[string][]byte{name: {}})))
		assert.Equal(t, record.BadTree, result.Reason)
		assert.Contains(t, result.Message, phrase)
	}
}
