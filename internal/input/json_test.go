package input

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzCountValues holds that no spelling hides the items of an array from the count.
func FuzzCountValues(f *testing.F) {
	f.Add([]byte(`["a,\"", "\\", [1, {"b": ","}], null]`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var items []json.RawMessage
		if json.Unmarshal(text, &items) != nil || len(items) == 0 {
			return
		}
		want := len(items) - 1
		for _, item := range items {
			if bytes.ContainsAny(item[:1], "[{") {
				want += CountValues(item)
			}
		}
		require.Equal(t, want, CountValues(text))
	})
}
