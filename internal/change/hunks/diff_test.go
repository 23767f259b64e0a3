package hunks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzDiff demands that no code differs outside the changes, where no trial would reach it.
func FuzzDiff(f *testing.F) {
	const middle = "c\nd\ne\nf\ng\nh\ni\nj\n"
	for i := range languages {
		f.Add(uint8(i), "a\n"+middle+"k\n", "b\n"+middle+"l\nk")
		f.Add(uint8(i), "f(a) {\n\tb\n}\nb\nb\n", "g() {\n}\n@x\ndef f(a):\n\tb\n")
		f.Add(uint8(i), "", strings.Repeat("a()\n", 45))
	}
	f.Fuzz(func(t *testing.T, which uint8, oldText, newText string) {
		language := languageOf("a" + languages[int(which)%len(languages)].extensions[0])
		before := parse(language, oldText).lines
		after := parse(language, newText).lines
		var patched strings.Builder
		var last change
		for _, c := range changes(before, after) {
			for _, piece := range c.pieces(after) {
				require.LessOrEqual(t, last.before.to, piece.before.from)
				require.LessOrEqual(t, last.after.to, piece.after.from)
				patched.WriteString(code(before[last.before.to:piece.before.from]))
				patched.WriteString(code(after[piece.after.from:piece.after.to]))
				last = piece
			}
		}
		patched.WriteString(code(before[last.before.to:]))
		require.Equal(t, code(after), patched.String())
	})
}
