package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

func TestARecordWrittenInPiecesIsTheSameJSON(t *testing.T) {
	piece := rapid.SampledFrom([]string{"", "0", "\"", "é", "😀", "\u202e", "\xff", "\x80", strings.Repeat("x", 4095)})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 8), func(pieces []string) record.Masked {
		return record.Masked(strings.Join(pieces, ""))
	})
	rapid.Check(t, func(t *rapid.T) {
		step := &document.Record{
			Prepared: []document.Prepared{{Output: text.Draw(t, "prepared")}},
			Runs:     []record.Run{{Output: text.Draw(t, "first")}, {Output: text.Draw(t, "second")}},
		}
		r := &document.Record{Steps: []*document.Record{step, step}}
		var got strings.Builder
		require.NoError(t, WriteJSON(&got, r))
		want, err := termtext.JSON(r)
		require.NoError(t, err)
		assert.True(t, string(want)+"\n" == got.String())
	})
}
