package sandbox

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALateSupervisorLeavesTheNextExecutorsScratch(t *testing.T) {
	parent := t.TempDir()
	killed, err := scratchIn(parent, "/src/api")
	require.NoError(t, err)
	first, err := HoldScratch(killed.Path)
	require.NoError(t, err)
	late, err := HoldScratch(killed.Path)
	require.NoError(t, err)
	first.Remove()
	require.NoDirExists(t, killed.Path)

	next, err := scratchIn(parent, "/src/api")
	require.NoError(t, err)
	require.Equal(t, killed.Path, next.Path)
	late.Remove()
	assert.DirExists(t, next.Path)
}
