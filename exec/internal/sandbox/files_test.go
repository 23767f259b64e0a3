package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
)

func TestRemovalFollowsNoLinkAndMindsNoMode(t *testing.T) {
	outside := t.TempDir()
	require.NoError(t, os.WriteFile(outside+"/file", nil, 0o600))
	top := t.TempDir() + "/top"
	deep := top + strings.Repeat("/d", 5*removalDepth)
	require.NoError(t, os.MkdirAll(deep, 0o700))
	for i := range removalBatch + 1 {
		require.NoError(t, os.Symlink(outside, top+"/"+strconv.Itoa(i)))
	}
	for dir := deep; fspath.Within(dir, top); dir = filepath.Dir(dir) {
		require.NoError(t, os.Chmod(dir, 0))
	}
	require.NoError(t, removePath(top))
	assert.NoDirExists(t, top)
	assert.FileExists(t, outside+"/file")
	assert.NoError(t, removePath(top+"/gone"))
}

func TestATreeTooDeepToCopyIsRefused(t *testing.T) {
	from := t.TempDir()
	require.NoError(t, os.MkdirAll(from+strings.Repeat("/d", maxCopyDepth), 0o700))
	require.NoError(t, copyWhole(t.TempDir(), from))
	require.NoError(t, os.MkdirAll(from+strings.Repeat("/d", maxCopyDepth+1), 0o700))
	assert.ErrorContains(t, copyWhole(t.TempDir(), from), "more than 128 directories deep")
}

func TestAScratchKeepsItsNameUnlessThatIsTaken(t *testing.T) {
	parent := t.TempDir()
	first, err := scratchIn(parent, "/src/app")
	require.NoError(t, err)
	beside, err := scratchIn(parent, "/src/app")
	require.NoError(t, err)
	assert.NotEqual(t, first.Path, beside.Path)

	require.NoError(t, os.Chtimes(first.Path, longAgo, longAgo))
	beside.Sweep()
	assert.DirExists(t, first.Path, "it is old, but in use")
	require.NoError(t, first.lock.Close())
	beside.Sweep()
	next, err := scratchIn(parent, "/src/app")
	require.NoError(t, err)
	assert.Equal(t, first.Path, next.Path)
}

func TestOnlyALastingAnswerIsARefusal(t *testing.T) {
	for errno, want := range map[syscall.Errno]bool{
		syscall.EPERM: true, syscall.ENOSYS: true, syscall.EINVAL: true,
		syscall.ENOMEM: false, syscall.EAGAIN: false, syscall.EMFILE: false, syscall.EIO: false, syscall.EDQUOT: false,
	} {
		err := &fs.PathError{Op: "fork/exec", Err: errno}
		assert.Equal(t, want, errors.Is(StartError(record.Namespaces, err), ErrRefused), errno)
		assert.NotErrorIs(t, StartError(record.Landlock, err), ErrRefused, "starting it asks nothing of the host")
	}
}

func TestWritesThatCannotAllBeToldAreTruncated(t *testing.T) {
	for name, spoil := range map[string]func(dirs Dirs, tree string) error{
		"a torn baseline":     func(dirs Dirs, _ string) error { return os.Truncate(dirs.run("baseline"), 9) },
		"a copy that is gone": func(_ Dirs, tree string) error { return os.RemoveAll(tree) },
	} {
		dirs := Dirs{Scratch: t.TempDir()}
		tree := dirs.run("tree")
		require.NoError(t, os.MkdirAll(tree+"/dir", 0o700))
		require.NoError(t, dirs.saveBaseline(tree))
		require.False(t, dirs.Writes().Truncated)
		require.NoError(t, spoil(dirs, tree))
		assert.Equal(t, &record.Writes{Paths: []string{}, Truncated: true}, dirs.Writes(), name)
	}
}
