package copytree

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATreeTooDeepToCopyIsRefused(t *testing.T) {
	from := t.TempDir()
	require.NoError(t, os.MkdirAll(from+strings.Repeat("/d", maxCopyDepth), 0o700))
	require.NoError(t, Clone(t.TempDir(), from))
	require.NoError(t, os.MkdirAll(from+strings.Repeat("/d", maxCopyDepth+1), 0o700))
	assert.ErrorContains(t, Clone(t.TempDir(), from), "more than 128 directories deep")
}
