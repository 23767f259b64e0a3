package prepare

import (
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADirListsOnlyItsOwnDirectories(t *testing.T) {
	top := t.TempDir()
	require.NoError(t, os.MkdirAll(top+"/lib/inside", 0o700))
	require.NoError(t, syscall.Mkfifo(top+"/fifo", 0o600))
	outside := t.TempDir()
	require.NoError(t, os.Mkdir(outside+"/secret", 0o700))
	require.NoError(t, os.Symlink(outside, top+"/out"))

	found, err := fs.Glob(Dir(top), "*/*")
	require.NoError(t, err)
	assert.Equal(t, []string{"lib/inside"}, found)
	_, err = fs.ReadDir(Dir(top), "fifo")
	assert.Error(t, err)
}
