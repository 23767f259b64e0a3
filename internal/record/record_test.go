package record

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryReasonIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/record.md")
	require.NoError(t, err)
	schema, err := os.ReadFile("../../docs/record.schema.json")
	require.NoError(t, err)
	for _, reason := range slices.Concat(slices.Collect(maps.Values(meanings))...) {
		if reason != Passed && reason != FlakyCulpritFound && reason != FlakyCauseFound {
			assert.True(t, strings.Contains(string(page), "`"+string(reason)+"`"), reason)
			assert.True(t, strings.Contains(string(schema), `"`+string(reason)+`"`), reason)
		}
	}
}

func TestANonceIsShortAndPlain(t *testing.T) {
	_, err := ParseNonce(strings.Repeat("a", maxNonce))
	require.NoError(t, err)
	for _, text := range []string{"", "a b", strings.Repeat("a", maxNonce+1)} {
		_, err := ParseNonce(text)
		assert.Error(t, err, text)
	}
}
