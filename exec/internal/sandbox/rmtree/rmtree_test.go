package rmtree

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/fspath"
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
	require.NoError(t, Remove(top))
	assert.NoDirExists(t, top)
	assert.FileExists(t, outside+"/file")
	assert.NoError(t, Remove(top+"/gone"))
}
