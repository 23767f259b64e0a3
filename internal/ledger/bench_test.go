package ledger

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkAttempt is the ledger's whole share of one rerun.
func BenchmarkAttempt(b *testing.B) {
	f := newFixture(b)
	for b.Loop() {
		l := f.writer()
		r := newRecord("")
		r.Message = incompressible(1500)
		_, err := l.Intend(r, f.key)
		require.NoError(b, err)
		require.NoError(b, l.Conclude(r, f.key))
		require.NoError(b, l.Close())
	}
}
