package toolchain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
)

func TestCostlyGlobsAreRefused(t *testing.T) {
	place := fspath.Place{Dir: "/checkout", Checkout: "/checkout"}
	eleven := "{" + strings.Repeat("a,", 10) + "b}"
	for _, glob := range []string{
		strings.Repeat(eleven, 4), strings.Repeat("{a}", 5), "**/**/**/a", strings.Repeat("a", maxGlob+1), "../a", "[",
	} {
		_, err := ParseGlob("--junit", glob, place)
		assert.Equal(t, record.BadReportPath, record.ResultOf(err).Reason, glob)
	}
	_, err := ParseGlob("--junit", "**/"+strings.Repeat(eleven, 3)+"/**/*.xml", place)
	assert.NoError(t, err)
}
