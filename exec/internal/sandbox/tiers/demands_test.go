package tiers

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

func TestEachDemandedProtectionMustHold(t *testing.T) {
	whole := record.Protections{HostWrites: true, HostMetadata: true, Network: true, HostLoopback: new(true)}
	assert.NoError(t, Demand(record.Sandbox{Protections: whole}, false))
	for name, weaken := range map[string]func(*record.Protections){
		"host_writes":   func(p *record.Protections) { p.HostWrites = false },
		"host_metadata": func(p *record.Protections) { p.HostMetadata = false },
		"network":       func(p *record.Protections) { p.Network = false },
		"host_loopback": func(p *record.Protections) { p.HostLoopback = new(false) },
	} {
		weaker := record.Sandbox{Protections: whole}
		weaken(&weaker.Protections)
		err := Demand(weaker, false)
		assert.ErrorContains(t, err, "cannot hold "+name)
		assert.Contains(t, record.ResultOf(err).Hint, `sandbox = "best-effort"`)
	}

	granted := record.Protections{HostWrites: true, HostMetadata: true, HostLoopback: new(false)}
	assert.NoError(t, Demand(record.Sandbox{Protections: granted}, true))
}
