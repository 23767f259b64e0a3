package termtext

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const hostile = "é\x1b[2J\u009b\u202e\u200b\U000e0041\x7f\r\n"

func TestNothingDrivesOrHides(t *testing.T) {
	assert.Equal(t, `é\x1b[2J\u009b\u202e\u200b\U000e0041\x7f\x0d\x0a`, Line(hostile))
	assert.Equal(t, `go 'a b' '' 'it'\''s' $'a\x0a'`, Command([]string{"go", "a b", "", "it's", "a\n"}))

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
