package artifacts

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileIsWrittenWholeOrNotAtAllAndNeverReplaced(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	defer root.Close()

	_, err = create(root, "file", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(syscall.ENOSPC)))
	assert.ErrorIs(t, err, syscall.ENOSPC)
	assert.NoFileExists(t, root.Name()+"/file")

	_, err = create(root, "file", strings.NewReader("first"))
	require.NoError(t, err)
	_, err = create(root, "file", strings.NewReader("second"))
	assert.ErrorIs(t, err, os.ErrExist)
	text, _ := root.ReadFile("file")
	assert.Equal(t, "first", string(text))
}
