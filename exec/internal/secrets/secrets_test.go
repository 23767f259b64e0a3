package secrets

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git"
)

func TestTooMuchToReadOrMaskIsRefused(t *testing.T) {
	for limit, text := range map[string]string{
		"8 MiB":   strings.Repeat("\x00", maxFile),
		"128 KiB": "TOKEN=" + strings.Repeat("x", maxSecretText+1),
	} {
		dir := fspath.Real(t.TempDir())
		for i := range 10 {
			require.NoError(t, os.WriteFile(fmt.Sprintf("%s/%d.env", dir, i), []byte(text), 0o600))
		}
		found, err := Find(t.Context(), Options{Checkout: dir, Allowed: fspath.Under(dir)})
		require.NoError(t, err)
		_, err = found.Values(t.Context(), func() *git.Repository { return nil })
		require.ErrorContains(t, err, limit)
	}
}
