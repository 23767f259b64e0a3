package input

import (
	"bufio"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestRefusalIsCheap(t *testing.T) {
	const limit = 16 << 20
	path := t.TempDir() + "/large"
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, limit+1))
	for name, refusal := range map[string]struct {
		read   func() ([]byte, error)
		budget uint64
	}{
		"a file":       {func() ([]byte, error) { return File(os.OpenFile, path, limit) }, 64 << 10},
		"a named file": {func() ([]byte, error) { return StreamText(path, limit) }, 64 << 10},
		"a stream":     {func() ([]byte, error) { return Bytes(endless{}, limit) }, limit * 11 / 10},
		"a line":       {func() ([]byte, error) { return Line(bufio.NewReader(endless{}), limit) }, limit * 11 / 10},
	} {
		var err error
		assert.Less(t, allocatedBy(func() { _, err = refusal.read() }), refusal.budget, name)
		assert.ErrorContains(t, err, "larger than the limit of 16 MiB", name)
	}
}

func TestAFileIsHeldOnceAsBytesAndOnceAsText(t *testing.T) {
	const size = 16 << 20
	path := t.TempDir() + "/large"
	require.NoError(t, os.WriteFile(path, []byte("\uFEFF"), 0o600))
	require.NoError(t, os.Truncate(path, size))
	allocated := allocatedBy(func() {
		text, err := StreamText(path, size)
		require.NoError(t, err)
		assert.Equal(t, size-len("\uFEFF"), len(text))
	})
	assert.Less(t, allocated, uint64(size*21/10))
}

func TestTextIsUTF8OrUTF16(t *testing.T) {
	for _, data := range []string{"é", "\uFEFFé", "\xff\xfe\xe9\x00", "\xfe\xff\x00\xe9"} {
		text, err := Text([]byte(data))
		require.NoError(t, err)
		assert.Equal(t, "é", string(text))
	}
	_, err := Text([]byte("caf\xe9"))
	assert.ErrorContains(t, err, "not UTF-8")
}

func TestBytesUpToTheLimit(t *testing.T) {
	for _, size := range []int{0, 1, 4096, 4097, 3 << 20} {
		text := strings.Repeat("abcdefg", size/7+1)[:size]
		data, err := Bytes(iotest.DataErrReader(strings.NewReader(text)), int64(size))
		require.NoError(t, err)
		assert.True(t, text == string(data), size)
	}
	_, err := Bytes(iotest.ErrReader(io.ErrUnexpectedEOF), 10)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF, "a cut is not an end")
}

func TestLines(t *testing.T) {
	want := []string{"a\n", "\n", strings.Repeat("b", 99) + "\n", "no end"}
	r := bufio.NewReaderSize(strings.NewReader(strings.Join(want, "")), 16)
	for _, text := range want {
		line, err := Line(r, 100)
		require.NoError(t, err)
		assert.Equal(t, text, string(line))
	}
	_, err := Line(r, 100)
	assert.ErrorIs(t, err, io.EOF)
}
