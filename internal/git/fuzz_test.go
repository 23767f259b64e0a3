package git

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git/gitcmd"
)

func FuzzPatch(f *testing.F) {
	const edit = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n"
	commit := "From " + strings.Repeat("a", 40) + " Mon\n"
	f.Add([]byte(edit + "Only in a: y\n"))
	f.Add([]byte("--- /dev/null\r\n+++ \"x y\"\t2026\r\n@@ -0,0 +1 @@\r\n+a"))
	f.Add([]byte(commit + "cover\n" + commit + "diff --git a/x b/x\n" + edit + commit + "diff --git x x\n"))
	f.Add([]byte("diff --git a/x b/x\nGIT binary patch\nliteral 268435456\n\ndelta 0\n"))
	gitHeader := regexp.MustCompile(`(?m)^diff --git `)
	f.Fuzz(func(t *testing.T, saved []byte) {
		patch, err := ParsePatch(saved)
		if err != nil {
			return
		}
		require.NotEmpty(t, patch.diffs, "an accepted patch would change nothing")
		require.LessOrEqual(t, len(patch.diffs), maxSeries+1)
		for _, diff := range patch.diffs {
			require.True(t, bytes.HasSuffix(diff, []byte("\n")))
		}
		if !utf8.Valid(saved) || bytes.HasPrefix(saved, []byte("\ufeff")) {
			return
		}
		kept := bytes.Join(patch.diffs, nil)
		require.Len(t, gitHeader.FindAll(kept, -1), len(gitHeader.FindAll(saved, -1)), "a file is left out")

		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(saved)
		require.NoError(t, err)
		again, err := ParsePatch(wide)
		require.NoError(t, err)
		require.Equal(t, patch, again)
	})
}

func FuzzComplaints(f *testing.F) {
	f.Add("error: b: patch does not apply\nerror: a: wrong type\n")
	f.Add("error: ../a: does not exist in index\n")
	f.Add("error: corrupt patch at line 3\n")
	f.Fuzz(func(t *testing.T, complaints string) {
		conflicts, err := conflictsOf(gitFailure{complaints: complaints})
		require.True(t, err != nil || len(conflicts) > 0, "a patch that git refused counts as applied")
		for _, path := range conflicts {
			require.True(t, filepath.IsLocal(path), path)
		}
	})
}

// A cannedGit gives the same reply to every command.
type cannedGit struct {
	reply   string
	failure error
}

type ignoredInput struct{}

func (ignoredInput) Write(data []byte) (int, error) { return len(data), nil }
func (ignoredInput) Close() error                   { return nil }

func (g *cannedGit) start(context.Context, gitcmd.Call) (*gitcmd.Process, error) {
	stop := func() error { return g.failure }
	return &gitcmd.Process{Stdin: ignoredInput{}, Stdout: strings.NewReader(g.reply), Stop: stop}, nil
}

// open returns an empty repository in the reftable format, whose head only git can read.
func (g *cannedGit) open(t testing.TB) *Repository {
	checkout := fspath.Real(t.TempDir())
	require.NoError(t, os.CopyFS(checkout, fstest.MapFS{
		".git/HEAD":                 {Data: []byte("ref: refs/heads/.invalid\n")},
		".git/objects/info/packs":   {},
		".git/refs/heads":           {},
		".git/reftable/tables.list": {},
	}))
	options := Options{Checkout: checkout, Allowed: fspath.Under(checkout), Scratch: t.TempDir(), Start: g.start}
	repo, err := Open(t.Context(), options)
	require.NoError(t, err)
	return repo
}

func FuzzReplies(f *testing.F) {
	const content = "abc"
	blob := SHA1.HashOf(KindBlob, []byte(content))
	git := &cannedGit{reply: string(blob)}
	repo := git.open(f)
	head, _, err := repo.Head(f.Context())
	require.NoError(f, err)
	require.Equal(f, blob, head, "the replies are not read")

	f.Add(strings.Repeat(string(blob)+" blob 3\n"+content+"\n", 2), "")
	f.Add(string(blob)+" blob 9223372036854775807\na missing\n", "fatal: bad object")
	f.Add(string(blob)+"\x00a\x00b\x00", "exit status 1")
	f.Add(string(blob)+"\nrefs/heads/main\n", "")
	f.Add("refs/remotes/origin/HEAD refs/remotes/origin/dev\nrefs/heads/main \n", "")
	f.Fuzz(func(t *testing.T, reply, complaints string) {
		*git = cannedGit{reply: reply}
		if complaints != "" {
			git.failure = gitFailure{complaints: complaints}
		}
		if contents, err := repo.ReadAll(t.Context(), KindBlob, []Hash{blob, blob}, 1<<10); err == nil {
			require.Equal(t, [][]byte{[]byte(content), []byte(content)}, contents)
		}
		repo.Close()
		if repo.CopyBlob(t.Context(), io.Discard, blob, 1<<10) == nil {
			require.Contains(t, reply, "\n"+content+"\n")
		}
		repo.Close()
		if merge, err := repo.mergeTrees(t.Context()); err == nil && len(merge.Conflicts) == 0 {
			require.Empty(t, complaints, "a merge that failed counts as clean")
			require.True(t, merge.Tree.Recorded().Full(), merge.Tree)
		}
		if head, _, err := repo.Head(t.Context()); err == nil {
			require.Empty(t, complaints)
			require.True(t, head.Recorded().Full(), head)
		}
		if branch, err := repo.DefaultBranch(); err == nil {
			require.Empty(t, complaints)
			require.NotEmpty(t, branch)
			require.Contains(t, reply, branch)
		}
	})
}

func FuzzConfig(f *testing.F) {
	f.Add("[core]\n\tautocrlf = true ; why\n[extensions] objectFormat = sha256")
	f.Add("\ufeff[submodule \"a\\\"\"]\r\npath = \"b\\t\" \\\r\n c # d\nbare")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = readSetting([]byte(text), "core", "autocrlf") // it may refuse, but not panic
		// No later text, however faulty, takes a setting away.
		const first = "[extensions]\nobjectformat = sha256\n[a]\n"
		values, _ := readSetting([]byte(first+text), "extensions", "objectformat")
		if !strings.Contains(strings.ToLower(text), "format") {
			require.Equal(t, map[string]string{"": "sha256"}, values)
		}
	})
}
