package roles

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIsSnapshot(t *testing.T) {
	for name, want := range map[string]bool{
		"tests/__snapshots__/test_a.ambr":            true, // syrupy
		"tests/__snapshots__/ATest__it_works__1.txt": true, // PHPUnit's snapshot assertions
		"src/snapshots/lib__a.snap":                  true, // insta
		"src/snapshots/lib__a.snap.new":              true,
		"render/testdata/page.golden.html":           true,
		"render/testdata/golden/page.html":           true,
		"tests/snapshots/snap_test_a.py":             true,
		"tests/snapshots/__pycache__/snap_a.pyc":     false,
		"data/snapshots/0001.db":                     false,
		"render/testdata/scratch.db":                 false,
	} {
		assert.Equal(t, want, IsSnapshot(name), name)
	}
}
