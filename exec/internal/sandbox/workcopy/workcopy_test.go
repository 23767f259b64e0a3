package workcopy

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/fspath"
)

func TestWhatCanBeCarried(t *testing.T) {
	top := t.TempDir()
	for _, dir := range []string{"/app/a/b/c", "/app/clash/x", "/source"} {
		require.NoError(t, os.MkdirAll(top+dir, 0o700))
	}
	require.NoError(t, os.Symlink("a", top+"/app/link"))
	require.NoError(t, os.Symlink("../app/clash", top+"/source/clash"))
	spec := sandbox.Spec{
		Place: fspath.Place{Checkout: top + "/app"},
		Dirs:  scratch.Dirs{Source: top + "/source", Carried: []string{"a/b/c", "a/b/", "link"}},
	}
	carried, err := Carried(spec)
	assert.NoError(t, err)
	assert.Equal(t, []string{"a/b", "link"}, carried)
	for _, path := range []string{"missing", "link/b", "clash/x", "../app/a", "/etc", "."} {
		spec.Dirs.Carried = []string{path}
		_, err := Carried(spec)
		assert.ErrorContains(t, err, "cannot be carried", path)
	}
}
