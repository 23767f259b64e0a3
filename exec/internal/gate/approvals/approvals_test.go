package approvals

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/home"
)

var makeTest = For("/srv/api", []string{"make", "test"})

func storeOfMakeTest(t *testing.T) Store {
	s := Store{Home: home.Dir(t.TempDir())}
	require.NoError(t, s.Add(makeTest))
	require.True(t, s.Has(makeTest))
	return s
}

func TestAFilesNameGrantsNothing(t *testing.T) {
	for _, other := range []Approval{
		For("/srv/web", []string{"make", "test"}),
		For("/srv/api", []string{"make test"}),
	} {
		s := storeOfMakeTest(t)
		require.NoError(t, os.Rename(s.path(makeTest.ID), s.path(other.ID)))
		assert.False(t, s.Has(other))
	}
}

func TestAFolderThatOthersCanWriteGrantsNothing(t *testing.T) {
	s := storeOfMakeTest(t)
	require.NoError(t, os.Chmod(s.Home.State(), 0o770))
	assert.False(t, s.Has(makeTest))
}

func TestALaterVersionGrantsNothing(t *testing.T) {
	s := storeOfMakeTest(t)
	text, err := os.ReadFile(s.path(makeTest.ID))
	require.NoError(t, err)
	later := strings.Replace(string(text), `"version":1`, `"version":2`, 1)
	require.NoError(t, os.WriteFile(s.path(makeTest.ID), []byte(later), 0o600))
	assert.False(t, s.Has(makeTest))
}

func TestAnEmptyIDRevokesNothing(t *testing.T) {
	s := storeOfMakeTest(t)
	_, err := s.Revoke("")
	require.Error(t, err)
	assert.True(t, s.Has(makeTest))
}
