// Package egress is the only way out of a sandbox that has no network: a proxy to the hosts of a
// prepare step, and forwarded ports. It runs in the executor, and serves listeners that were made
// on the sandbox's loopback. All that arrives on them is untrusted.
package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"
)

const (
	dialTimeout = 30 * time.Second
	// leastPerAddress is the shortest wait for one of a name's several addresses.
	leastPerAddress = 2 * time.Second
)

// dialAny connects to the first address that answers. It never resolves a name.
func dialAny(ctx context.Context, addresses []netip.Addr, port uint16) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	failure := errors.New("it has no address")
	for _, address := range addresses {
		dialer := net.Dialer{Timeout: max(dialTimeout/time.Duration(len(addresses)), leastPerAddress)}
		conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(address.Unmap(), port).String())
		if err == nil {
			return conn, nil
		}
		failure = err
	}
	return nil, failure
}
