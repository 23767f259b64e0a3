package rerun

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/record"
)

var ipv4Loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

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
	if hasOwnLoopback(launch, tier) {
		if files, err = listenOnAll(launch.HostPorts); err != nil {
			return nil, 0, err
		}
	}
	if !launch.Step.Fetches() {
		return files, 0, nil
	}
	// Its port is chosen last, so that it cannot be one of theirs.
	file, proxy, err := listen(ipv4Loopback, 0)
	if err != nil {
		return nil, 0, fmt.Errorf("opening the proxy's port: %w", err)
	}
	return slices.Insert(files, 0, file), proxy, nil
}

func listenOnAll(ports []uint16) ([]*os.File, error) {
	var files []*os.File
	for _, port := range ports {
		file, _, err := listen(ipv4Loopback, port)
		if err != nil {
			return nil, fmt.Errorf("opening host port %d: %w", port, err)
		}
		files = append(files, file)
		// A host may have no IPv6.
		if file, _, err := listen(netip.IPv6Loopback(), port); err == nil {
			files = append(files, file)
		}
	}
	return files, nil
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
