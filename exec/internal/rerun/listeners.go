package rerun

import (
	"fmt"
	"net"
	"net/netip"
	"os"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/record"
)

// Listeners are the only ways out of a sandbox that has no network. The supervisor opens them on the
// sandbox's loopback, and the executor answers them from outside.
type Listeners struct {
	// Proxy is there for a prepare step that fetches.
	Proxy net.Listener
	// Ports listen on the launch's host ports.
	Ports []net.Listener
}

// openListeners is the supervisor's side. It returns the listeners, and the proxy's port if there is one.
func openListeners(launch gate.Launch, tier record.Tier) (files []*os.File, proxy uint16, err error) {
	ipv4 := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	if launch.Step.Fetches() {
		file, port, err := listen(ipv4, 0)
		if err != nil {
			return nil, 0, fmt.Errorf("opening the proxy's port: %w", err)
		}
		files = append(files, file)
		proxy = port
	}
	if !hasOwnLoopback(launch, tier) {
		return files, proxy, nil
	}
	for _, port := range launch.HostPorts {
		file, _, err := listen(ipv4, port)
		if err != nil {
			return nil, 0, fmt.Errorf("opening host port %d: %w", port, err)
		}
		files = append(files, file)
		// A host may have no IPv6.
		if file, _, err := listen(netip.IPv6Loopback(), port); err == nil {
			files = append(files, file)
		}
	}
	return files, proxy, nil
}

// hasOwnLoopback is false where the launch's loopback is the host's.
func hasOwnLoopback(launch gate.Launch, tier record.Tier) bool {
	return tiers.Backend(tier).Traits().OwnLoopback && !launch.Network
}

// reachablePorts are those of the host's loopback that a launch may connect to, where it shares that loopback.
func reachablePorts(launch gate.Launch, proxy uint16) []uint16 {
	if launch.Step.Fetches() {
		return append([]uint16{proxy}, launch.HostPorts...)
	}
	return launch.HostPorts
}

func listen(loopback netip.Addr, port uint16) (*os.File, uint16, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(loopback, port)))
	if err != nil {
		return nil, 0, err
	}
	defer listener.Close()
	file, err := listener.File()
	return file, listener.Addr().(*net.TCPAddr).AddrPort().Port(), err
}

// serveListeners is the executor's side. A listener that cannot be served stays shut.
func serveListeners(launch gate.Launch, files []*os.File, serve func(Listeners)) {
	var listeners Listeners
	for i, file := range files {
		listener, err := net.FileListener(file)
		file.Close()
		switch {
		case err != nil:
		case i == 0 && launch.Step.Fetches():
			listeners.Proxy = listener
		default:
			listeners.Ports = append(listeners.Ports, listener)
		}
	}
	if len(files) > 0 {
		serve(listeners)
	}
}
