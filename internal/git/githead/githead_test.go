package githead

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/tests/gitscript"
)

const save = "; git commit -q --allow-empty -m more; "

func repoAfter(t *testing.T, script string) (gitdir.Repo, string) {
	top := fspath.Real(t.TempDir())
	out := gitscript.Run(t, top, script)
	return gitdir.Repo{Dir: top + "/.git", Common: top + "/.git"}, out
}

func TestHead(t *testing.T) {
	for script, wantBranch := range map[string]string{
		"git init -qb main" + save:                                         "main",
		"git init -qb a/b --object-format=sha256" + save + "git gc -q; ":   "a/b",
		"git init -q --object-format=sha256" + save + "git switch -qd @; ": "",
	} {
		repo, want := repoAfter(t, script+"git rev-parse HEAD")
		commit, branch, err := Read(repo)
		require.NoError(t, err)
		assert.Equal(t, want, string(commit))
		assert.Equal(t, wantBranch, branch)
	}
	repo, _ := repoAfter(t, gitscript.NewGit(t)+"/git init -q --ref-format=reftable")
	_, _, err := Read(repo)
	assert.ErrorIs(t, err, ErrNeedsGit)
}

func TestARefThatCannotBeReadIsNotPassedOver(t *testing.T) {
	const ref = " .git/refs/heads/main"
	for damage, fault := range map[string]string{
		"truncate -s 5K" + ref:                             "refs/heads/main cannot be read",
		"rm" + ref + "; mkfifo" + ref:                      "refs/heads/main cannot be read",
		"echo ref: refs/heads/main >" + ref:                "HEAD cannot be read",
		"rm" + ref + "; truncate -s 257M .git/packed-refs": "limit of 256 MiB",
	} {
		repo, _ := repoAfter(t, "git init -qb main"+save+"git pack-refs --all"+save+damage)
		_, _, err := Read(repo)
		assert.ErrorContains(t, err, fault, damage)
	}
}

// FuzzHead demands that no ref, whatever it holds, leads to a file outside refs/.
func FuzzHead(f *testing.F) {
	outside := strings.Repeat("f1", 20)
	f.Add("ref: refs/heads/main\n", "# pack-refs\n"+strings.Repeat("a", 40)+" refs/heads/main\n")
	f.Add("ref: refs/../outside", "")
	dir := f.TempDir()
	require.NoError(f, os.Mkdir(dir+"/refs", 0o700))
	require.NoError(f, os.WriteFile(dir+"/outside", []byte(outside), 0o600))
	f.Fuzz(func(t *testing.T, head, packed string) {
		require.NoError(t, os.WriteFile(dir+"/HEAD", []byte(head), 0o600))
		require.NoError(t, os.WriteFile(dir+"/packed-refs", []byte(packed), 0o600))
		commit, _, _ := Read(gitdir.Repo{Dir: dir, Common: dir})
		if !strings.Contains(strings.ToLower(head+packed), outside) {
			require.NotEqual(t, outside, string(commit))
		}
	})
}
