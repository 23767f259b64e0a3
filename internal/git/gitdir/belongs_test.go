package gitdir

import (
	"encoding/binary"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/fspath"
)

// A checkout chooses the times of its files, so it can make them equal any words of an index that are easy to guess.
func TestOnlyAnEntrysOwnTimeAndInodeShowWhoseAnIndexIs(t *testing.T) {
	const regularFile = 0o100644
	worktree, dir := fspath.Real(t.TempDir()), fspath.Real(t.TempDir())
	require.NoError(t, os.WriteFile(dir+"/HEAD", nil, 0o600))
	require.NoError(t, os.WriteFile(worktree+"/file", nil, 0o600))
	require.NoError(t, os.Chtimes(worktree+"/file", time.Time{}, time.Unix(regularFile, 0)))
	var stat syscall.Stat_t
	require.NoError(t, syscall.Stat(worktree+"/file", &stat))

	type entry struct {
		Changed, Modified                   [2]uint32
		Device, Inode, Mode, UID, GID, Size uint32
		Hash                                [20]byte
	}
	belongs := func(e entry) bool {
		index, err := binary.Append([]byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x01"), binary.BigEndian, e)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(dir+"/index", index, 0o600))
		return Repo{Dir: dir, Common: dir}.BelongsTo(worktree)
	}
	assert.True(t, belongs(entry{Modified: [2]uint32{regularFile, 0}, Inode: uint32(stat.Ino), Mode: regularFile}))
	assert.False(t, belongs(entry{Mode: regularFile, Size: uint32(stat.Ino)}), "a mode and a size passed for them")
}

func TestADirectoryCannotClaimTheCloneAroundIt(t *testing.T) {
	_, top := repoAfter(t, "pwd -P; git init -q; mkdir part; touch part/file; git add part; "+
		"echo gitdir: ../.git > part/.git")
	_, err := Find(top+"/part", fspath.Under(top+"/part"))
	assert.ErrorContains(t, err, "outside the allowed roots")
}
