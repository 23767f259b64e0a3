package fspath

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatACheckoutControls(t *testing.T) {
	top := Real(t.TempDir())
	for _, dir := range []string{"checkout/bin", "checkout2", "tools"} {
		require.NoError(t, os.MkdirAll(filepath.Join(top, dir), 0o755))
	}
	for link, target := range map[string]string{
		"checkout/bin/out": "../../tools",
		"tools/in":         top + "/checkout/bin",
		"tools/in-and-out": "../checkout/bin/out",
		"tools/twice":      "in-and-out",
		"tools/dangling":   "../checkout/missing",
		"tools/beside":     "../checkout2",
		"tools/loop":       "loop",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(top, link)))
	}
	place := Place{Dir: top + "/checkout", Checkout: top + "/checkout"}
	for path, controlled := range map[string]bool{
		"checkout":             true,
		"checkout/missing/x":   true,
		"checkout/bin/out":     true,
		"checkout/../tools":    true,
		"missing/../checkout":  true,
		"tools/in":             true,
		"tools/in-and-out":     true,
		"tools/twice/x":        true,
		"tools/dangling":       true,
		"tools//./beside/../":  false,
		"tools":                false,
		"tools/beside/missing": false,
		"tools/loop":           false,
		"checkout2":            false,
	} {
		assert.Equal(t, controlled, place.Controls(top+"/"+path), path)
	}
	assert.True(t, place.Controls("relative"))
	assert.False(t, place.Controls(""))
}
