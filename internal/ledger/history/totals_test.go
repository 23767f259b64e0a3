package history

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzRecent holds that a damaged row of the index gives a Past that is at least possible.
func FuzzRecent(f *testing.F) {
	f.Add([]byte(recent{}.with(1, true).with(300, false)), int64(301))
	f.Fuzz(func(t *testing.T, stored []byte, seq int64) {
		r := recent(stored)
		earlier, _ := r.before(seq)
		for _, past := range []Past{earlier, r.with(seq, true).now()} {
			require.LessOrEqual(t, past.Failures, past.Attempts)
			require.LessOrEqual(t, past.Attempts, window)
		}
	})
}
