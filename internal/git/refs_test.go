package git

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

func TestDefaultBranch(t *testing.T) {
	t.Parallel()
	const noHead = "git symbolic-ref -d refs/remotes/origin/HEAD; "
	for script, want := range map[string]string{
		"git update-ref refs/remotes/origin/main main":            "refs/remotes/origin/dev",
		noHead + "git update-ref refs/remotes/origin/master main": "refs/remotes/origin/master",
		noHead + "git tag refs/remotes/origin/HEAD side/a":        "refs/heads/main",
		noHead + "git branch -m master; git branch main/x":        "refs/heads/master",
		"git update-ref -d refs/remotes/origin/dev":               "refs/heads/main",
	} {
		repo := after(t, script)
		branch, err := repo.DefaultBranch()
		require.NoError(t, err, script)
		assert.Equal(t, want, branch, script)
		_, err = repo.Resolve(branch)
		assert.NoError(t, err, script)
	}
	_, err := after(t, noHead+"git branch -m trunk").DefaultBranch()
	assert.Contains(t, record.ResultOf(err).Hint, "--base")
}
