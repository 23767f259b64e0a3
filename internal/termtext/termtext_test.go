package termtext

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const hostile = "é\x1b[2J\u009b\u202e\u200b\U000e0041\x7f\r\n"

func TestNothingDrivesOrHides(t *testing.T) {
	assert.Equal(t, `é\x1b[2J\u009b\u202e\u200b\U000e0041\x7f\x0d\x0a`, Line(hostile))
	assert.Equal(t, `go 'a b' '' 'it'\''s' $'a\x0a'`, Command([]string{"go", "a b", "", "it's", "a\n"}))
	assert.Equal(t, `$'\x27; id\x0a'`, Word("'; id\n"))

	var out strings.Builder
	w := Writer{To: &out}
	for _, b := range []byte(hostile) {
		_, _ = w.Write([]byte{b})
	}
	assert.Equal(t, Block(hostile), out.String())

	encoded, err := JSON(hostile)
	require.NoError(t, err)
	assert.Equal(t, string(encoded), Line(string(encoded)))
	var decoded string
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	assert.Equal(t, hostile, decoded)
}

func FuzzText(f *testing.F) {
	f.Add(hostile, uint8(1))
	f.Add("\xe2\r\x80\xae \xf0\x9f", uint8(2))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		var streamed strings.Builder
		w := Writer{To: &streamed}
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			_, _ = w.Write(piece)
		}
		encoded, err := JSON(text)
		require.NoError(t, err)
		withoutLayout := strings.NewReplacer("\n", "", "\t", "").Replace(Block(text) + streamed.String())
		for _, shown := range []string{Line(text), Word(text), string(encoded), withoutLayout} {
			require.True(t, utf8.ValidString(shown))
			require.False(t, strings.ContainsFunc(shown, func(r rune) bool { return !unicode.IsPrint(r) }), shown)
		}
		var decoded string
		require.NoError(t, json.Unmarshal(encoded, &decoded))
		require.Equal(t, string([]rune(text)), decoded)
	})
}
