package tiers

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

func TestAShortfallIsBlamedOnlyOnASandboxThatHasIt(t *testing.T) {
	const (
		cargo = "error: failed to write target/debug/deps/libapp.rmeta: Invalid cross-device link (os error 18)\n"
		yarn  = "Error: Required package missing from disk.\n\nMissing package: ms@npm:2.1.3\n" +
			"Expected package location: /var/tmp/.yarn/berry/cache/ms-npm-2.1.3.zip/node_modules/ms/\n"
	)
	for _, test := range []struct {
		tier   record.Tier
		abi    int
		output record.Masked
		want   bool
	}{
		{record.Landlock, 1, cargo, true},
		{record.Landlock, 1, "assertion failed", false},
		{record.Landlock, 2, cargo, false},
		{record.Landlock, 6, yarn, true},
		{record.Namespaces, 6, yarn, false},
	} {
		run := record.Run{Output: test.output, Sandbox: record.Sandbox{Tier: test.tier, LandlockABI: test.abi}}
		_, found := Shortfall(run)
		assert.Equal(t, test.want, found, "%+v", test)
	}
}
