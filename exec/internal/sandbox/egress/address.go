package egress

import (
	"net/netip"
	"slices"

	"fornax-acquire-exec/exec/internal/gate/grants"
)

// inward are the ranges that lead to this host or its own networks, beyond those that netip knows.
var inward = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),      // this network
	netip.MustParsePrefix("100.64.0.0/10"),  // carriers' and VPNs' shared space
	netip.MustParsePrefix("192.0.0.0/24"),   // protocol assignments
	netip.MustParsePrefix("198.18.0.0/15"),  // test equipment
	netip.MustParsePrefix("240.0.0.0/4"),    // reserved
	netip.MustParsePrefix("::/96"),          // IPv4-compatible
	netip.MustParsePrefix("64:ff9b:1::/48"), // a site's own NAT64
	netip.MustParsePrefix("2001::/32"),      // Teredo
	netip.MustParsePrefix("fec0::/10"),      // site-local
}

// These carry an IPv4 address, and lead where it does.
var (
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

// public reports whether an address is neither loopback, link-local, private nor one of their kin.
func public(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	bytes := address.As16()
	switch {
	case nat64.Contains(address):
		return public(netip.AddrFrom4([4]byte(bytes[12:16])))
	case sixToFour.Contains(address):
		return public(netip.AddrFrom4([4]byte(bytes[2:6])))
	case !address.IsGlobalUnicast() || address.IsPrivate():
		return false
	}
	return !slices.ContainsFunc(inward, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// isPrivateAddress reports whether a name spells an address that is not public, and yet is not
// plainly this host's.
func isPrivateAddress(name string) bool {
	address, err := netip.ParseAddr(name)
	return err == nil && !public(address) && !address.IsLoopback()
}

// A reach is the addresses to which the operator lets a host lead.
type reach int

const (
	nowhere reach = iota
	publicOnly
	loopbackOnly
	anywhere
)

// covers reports whether every address is within the reach. One stray address refuses the name.
func (r reach) covers(addresses []netip.Addr) bool {
	for _, address := range addresses {
		within := r == anywhere || r == publicOnly && public(address) || r == loopbackOnly && address.IsLoopback()
		if !within {
			return false
		}
	}
	return r != nowhere
}

// reachOf says where a step may go when it asks for a host. An operator who wrote an address, or
// localhost, has said what is meant.
func reachOf(step grants.Step, asked grants.Host) reach {
	_, notAddress := netip.ParseAddr(asked.Name)
	switch {
	case anyAdmits(step.PrivateHosts, asked):
		return anywhere
	case !anyAdmits(step.Hosts, asked):
		return nowhere
	case notAddress == nil:
		return anywhere
	case asked.Name == "localhost":
		return loopbackOnly
	}
	return publicOnly
}

func anyAdmits(hosts []string, asked grants.Host) bool {
	return slices.ContainsFunc(hosts, func(text string) bool {
		host, err := grants.ParseHost(text)
		return err == nil && host.Admits(asked)
	})
}
