package egress

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/gate/grants"
)

// These addresses are only judged. Nothing connects to them.
func TestAddressRule(t *testing.T) {
	for text, want := range map[string]bool{
		"192.0.2.7":          true,
		"172.32.0.1":         true,
		"100.128.0.1":        true,
		"2001:db8::1":        true,
		"::ffff:192.0.2.7":   true,
		"64:ff9b::c000:207":  true,
		"127.0.0.1":          false,
		"127.9.9.9":          false,
		"0.0.0.0":            false,
		"0.1.2.3":            false,
		"10.1.2.3":           false,
		"172.31.255.255":     false,
		"192.168.0.1":        false,
		"169.254.1.1":        false,
		"100.100.1.1":        false,
		"192.0.0.9":          false,
		"198.19.0.1":         false,
		"224.0.0.1":          false,
		"255.255.255.255":    false,
		"::":                 false,
		"::1":                false,
		"::127.0.0.1":        false,
		"::ffff:127.0.0.1":   false,
		"::ffff:100.64.0.1":  false,
		"64:ff9b::a00:1":     false,
		"64:ff9b:1::1":       false,
		"2002:7f00:1::":      false,
		"2001:0:1::1":        false,
		"fd00::1":            false,
		"fe80::1%eth0":       false,
		"fec0::1%eth0":       false,
		"ff02::1":            false,
		"2002:c000:207::abc": true,
	} {
		assert.Equal(t, want, public(netip.MustParseAddr(text)), text)
	}
}

func TestOneStrayAddressRefusesAName(t *testing.T) {
	outside := netip.MustParseAddr("192.0.2.7")
	inside := netip.MustParseAddr("10.0.0.1")
	assert.True(t, publicOnly.covers([]netip.Addr{outside}))
	assert.False(t, publicOnly.covers([]netip.Addr{outside, inside}))
	assert.False(t, loopbackOnly.covers([]netip.Addr{netip.IPv6Loopback(), inside}))
	assert.True(t, anywhere.covers([]netip.Addr{outside, inside}))
	assert.False(t, nowhere.covers(nil))
}

func TestNamesMatchExactlyOrByALeadingStar(t *testing.T) {
	step := grants.Step{
		Hosts: []string{
			"Modules.Example", "*.cdn.example", "alt.example:8443", "localhost:9", "10.0.0.1", "*.0.2.7",
		},
		PrivateHosts: []string{"nexus.example"},
	}
	for text, want := range map[string]reach{
		"modules.example:443":      publicOnly,
		"MODULES.example.:80":      publicOnly,
		"modules.example:22":       nowhere,
		"a.modules.example:443":    nowhere,
		"xmodules.example:443":     nowhere,
		"modules.example.evil:443": nowhere,
		"a.cdn.example:443":        publicOnly,
		"a.b.cdn.example:443":      publicOnly,
		"cdn.example:443":          nowhere,
		"xcdn.example:443":         nowhere,
		"alt.example:8443":         publicOnly,
		"alt.example:443":          nowhere,
		"localhost:9":              loopbackOnly,
		"127.0.0.1:9":              nowhere,
		"10.0.0.1:80":              anywhere,
		"[::ffff:10.0.0.1]:80":     anywhere,
		"192.0.2.7:80":             nowhere,
		"nexus.example:443":        anywhere,
	} {
		asked, err := grants.ParseHost(text)
		require.NoError(t, err)
		assert.Equal(t, want, reachOf(step, asked), text)
	}
}

func TestARefusedAddressThatIsPrivateIsCalledSo(t *testing.T) {
	var refusals log
	for _, name := range []string{"10.1.2.3", "127.0.0.1", "203.0.113.1", "a.example"} {
		refusals.note(grants.Host{Name: name, Port: 80}, errNotNamed)
	}
	assert.Equal(t, []string{"10.1.2.3:80"}, refusals.report().NotPublic)
}
