// Package egress is the only way out of a sandbox that has no network: a proxy to the hosts of a
// prepare step, and forwarded ports. It runs in the executor, and serves listeners that were made
// on the sandbox's loopback. All that arrives on them is untrusted.
package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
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

// maxNames is how many names one step may have resolved. A host with "*." admits endless ones.
const maxNames = 1024

// A resolver asks for each name once, so that its addresses cannot change during a step.
type resolver struct {
	lookUp func(ctx context.Context, network, name string) ([]netip.Addr, error)

	mu      sync.Mutex
	answers map[string]func() ([]netip.Addr, error)
}

func (r *resolver) resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{address}, nil
	}
	return r.answerFor(ctx, name)()
}

func (r *resolver) answerFor(ctx context.Context, name string) func() ([]netip.Addr, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.answers == nil {
		r.answers = map[string]func() ([]netip.Addr, error){}
	}
	if answer, asked := r.answers[name]; asked {
		return answer
	}
	if len(r.answers) == maxNames {
		return func() ([]netip.Addr, error) { return nil, errTooManyNames }
	}
	r.answers[name] = sync.OnceValues(func() ([]netip.Addr, error) { return r.lookUp(ctx, "ip", name) })
	return r.answers[name]
}

var errTooManyNames = errors.New("the step has asked for too many names")
