package sandbox

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPathsAreReportedAsKnown(t *testing.T) {
	dirs := Dirs{Scratch: "/tmp/s", Site: 2}
	assert.Equal(t, "at /src/app/a.go:1", dirs.AsKnown("/src/app", "at "+dirs.copyPath("/src/app")+"/a.go:1"))
	assert.Equal(t, "/app", dirs.AsKnown("/app", dirs.copyPath("/app")))
	assert.Equal(t, "/tmp/s/2/1/t", dirs.AsKnown("/src/app", "/tmp/s/2/1/t"))
}

// However a stream is cut up, it comes out as the whole text would.
func FuzzAsKnownWriter(f *testing.F) {
	for size := range uint8(14) {
		f.Add("/tmp/s/0/w0/app/x /tmp/s/tmp/s/0/w0//tmp/s/0/w0/ /tmp/s/0/w", size)
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		dirs := Dirs{Scratch: "/tmp/s"}
		out := &strings.Builder{}
		w := dirs.AsKnownWriter("/src/app", out)
		for rest := text; rest != ""; {
			written, err := w.Write([]byte(rest[:min(len(rest), int(size)+1)]))
			require.NoError(t, err)
			rest = rest[written:]
		}
		require.NoError(t, w.Close())
		assert.Equal(t, dirs.AsKnown("/src/app", text), out.String())
	})
}
