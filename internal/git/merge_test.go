package git

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/tests/gitscript"
)

// oldGit answers merge-tree as git 2.37 does.
const oldGit = `#!/bin/sh
[ "$1" = merge-tree ] || exec git "$@"
echo 'usage: git merge-tree <base-tree> <branch1> <branch2>' >&2
exit 129
`

func TestAnOldGitIsNamedAsTheCause(t *testing.T) {
	program := t.TempDir() + "/git"
	require.NoError(t, os.WriteFile(program, []byte(oldGit), 0o700))
	repo := openWith(t, after(t, "").Checkout(), gitscript.StartOf(program))
	newer, older := repo.revParse(t, "main"), repo.revParse(t, "side/a")

	_, err := repo.Merge(t.Context(), newer, older)
	assert.Contains(t, record.ResultOf(err).Hint, "git 2.38")

	merge, err := repo.Merge(t.Context(), older, newer)
	require.NoError(t, err)
	assert.True(t, merge.FastForward)
}
