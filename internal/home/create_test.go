package home

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func names(t *testing.T, dir string) []string {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestDraftsOfKilledProcessesAreRemoved(t *testing.T) {
	dir := Dir(t.TempDir())
	require.NoError(t, os.MkdirAll(dir.State("approvals"), 0o700))
	for _, name := range []string{".new-123", ".new-45-wal", ".new-notes", "approvals/.new-8"} {
		require.NoError(t, os.WriteFile(dir.State(name), nil, 0o600))
	}
	require.NoError(t, os.WriteFile(filepath.Join(string(dir), ".new-6"), nil, 0o600))
	require.NoError(t, dir.MakeState())
	assert.Equal(t, []string{".new-notes", "approvals"}, names(t, dir.State()))
	assert.Empty(t, names(t, dir.State("approvals")))
	assert.Equal(t, []string{"acquire-exec"}, names(t, string(dir)))

	other := t.TempDir()
	require.NoError(t, os.WriteFile(other+"/.new-7", nil, 0o600))
	require.NoError(t, Create(other+"/file", nil))
	assert.Equal(t, []string{"file"}, names(t, other))
}

func TestADraftInUseIsLeftAlone(t *testing.T) {
	dir := Dir(t.TempDir())
	require.NoError(t, dir.MakeState())
	require.NoError(t, CreateWith(dir.State("file"), func(*os.File) error { return dir.MakeState() }))
	assert.Equal(t, []string{"file"}, names(t, dir.State()))
}

func TestCreateIsWholeOrNothing(t *testing.T) {
	dir := t.TempDir()
	require.ErrorIs(t, CreateWith(dir+"/file", func(*os.File) error { return fs.ErrInvalid }), fs.ErrInvalid)
	assert.Empty(t, names(t, dir))

	require.NoError(t, Create(dir+"/file", []byte("first")))
	err := CreateWith(dir+"/file", func(*os.File) error {
		t.Error("fill ran though the file exists")
		return nil
	})
	require.ErrorIs(t, err, fs.ErrExist)
	text, err := os.ReadFile(dir + "/file")
	require.NoError(t, err)
	assert.Equal(t, "first", string(text))
}
