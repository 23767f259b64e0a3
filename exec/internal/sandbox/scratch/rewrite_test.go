package scratch

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// asKnown passes text through an AsKnownWriter in pieces of a size.
func asKnown(t *testing.T, dirs Dirs, checkout, text string, size int) string {
	out := &strings.Builder{}
	w := dirs.AsKnownWriter(checkout, out)
	for piece := range slices.Chunk([]byte(text), size) {
		written, err := w.Write(piece)
		require.NoError(t, err)
		require.Equal(t, len(piece), written)
	}
	require.NoError(t, w.Close())
	return out.String()
}

func TestPathsAreReportedAsKnown(t *testing.T) {
	dirs := Dirs{Scratch: "/tmp/s", Site: 2}
	assert.Equal(t, "at /src/app/a.go:1", asKnown(t, dirs, "/src/app", "at "+dirs.CopyPath("/src/app")+"/a.go:1", 99))
	assert.Equal(t, "/app", asKnown(t, dirs, "/app", dirs.CopyPath("/app"), 99))
	assert.Equal(t, "/tmp/s/2/1/t", asKnown(t, dirs, "/src/app", "/tmp/s/2/1/t", 99))
}

// However a stream is cut up, it comes out as the whole text would.
func FuzzAsKnownWriter(f *testing.F) {
	for size := range uint8(14) {
		f.Add("/tmp/s/0/w0/app/x /tmp/s/tmp/s/0/w0//tmp/s/0/w0/ /tmp/s/0/w", size)
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		whole := strings.ReplaceAll(text, "/tmp/s/0/w0/", "/src/")
		assert.Equal(t, whole, asKnown(t, Dirs{Scratch: "/tmp/s"}, "/src/app", text, int(size)+1))
	})
}
