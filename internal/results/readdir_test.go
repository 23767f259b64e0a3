package results

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An endingContext ends once it has been asked whether it has.
type endingContext struct {
	context.Context
	end func()
}

func (c endingContext) Err() error {
	defer c.end()
	return c.Context.Err()
}

func TestAHugeDirectoryIsReadOnlyWhileThereIsTime(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	defer root.Close()
	for i := range 1100 {
		require.NoError(t, root.WriteFile(fmt.Sprint(i), nil, 0o600))
	}
	entries, err := fs.ReadDir(reportFS{Root: root, ctx: t.Context()}, ".")
	require.NoError(t, err)
	assert.Len(t, entries, 1100)

	ctx, end := context.WithCancel(t.Context())
	entries, err = fs.ReadDir(reportFS{Root: root, ctx: endingContext{ctx, end}}, ".")
	assert.ErrorIs(t, err, context.Canceled)
	assert.Len(t, entries, 1000)
}
