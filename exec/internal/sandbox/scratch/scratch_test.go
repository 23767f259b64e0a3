package scratch

import (
	"os"
	"testing"
	"time"

	"fornax-acquire-exec/internal/record"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALateSupervisorLeavesTheNextExecutorsScratch(t *testing.T) {
	parent := t.TempDir()
	killed, err := newIn(parent, "/src/api")
	require.NoError(t, err)
	first, err := Hold(killed.Path)
	require.NoError(t, err)
	late, err := Hold(killed.Path)
	require.NoError(t, err)
	first.Remove()
	require.NoDirExists(t, killed.Path)

	next, err := newIn(parent, "/src/api")
	require.NoError(t, err)
	require.Equal(t, killed.Path, next.Path)
	late.Remove()
	assert.DirExists(t, next.Path)
}

var longAgo = time.Unix(1_000_000_000, 0)

func TestAScratchKeepsItsNameUnlessThatIsTaken(t *testing.T) {
	parent := t.TempDir()
	first, err := newIn(parent, "/src/app")
	require.NoError(t, err)
	beside, err := newIn(parent, "/src/app")
	require.NoError(t, err)
	assert.NotEqual(t, first.Path, beside.Path)

	require.NoError(t, os.Chtimes(first.Path, longAgo, longAgo))
	beside.Sweep()
	assert.DirExists(t, first.Path, "it is old, but in use")
	require.NoError(t, first.lock.Close())
	beside.Sweep()
	next, err := newIn(parent, "/src/app")
	require.NoError(t, err)
	assert.Equal(t, first.Path, next.Path)
}

func TestWritesThatCannotAllBeToldAreTruncated(t *testing.T) {
	for name, spoil := range map[string]func(dirs Dirs, tree string) error{
		"a torn baseline":     func(dirs Dirs, _ string) error { return os.Truncate(dirs.InRun("baseline"), 9) },
		"a copy that is gone": func(_ Dirs, tree string) error { return os.RemoveAll(tree) },
	} {
		dirs := Dirs{Scratch: t.TempDir()}
		tree := dirs.InRun("tree")
		require.NoError(t, os.MkdirAll(tree+"/dir", 0o700))
		require.NoError(t, dirs.SaveBaseline(tree))
		require.False(t, dirs.Writes().Truncated)
		require.NoError(t, spoil(dirs, tree))
		assert.Equal(t, &record.Writes{Paths: []string{}, Truncated: true}, dirs.Writes(), name)
	}
}
