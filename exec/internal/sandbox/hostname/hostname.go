// Package hostname finds the addresses of this host's name that a run without the network cannot use. A container's
// /etc/hosts gives the name an address of its outward interface, and tests bind that to talk to themselves.
package hostname

import (
	"net/netip"
	"os"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/input"
)

// HostsFile is the system's table of names.
const HostsFile = "/etc/hosts"

// maxHosts leaves room for the lists that block advertisers.
const maxHosts = 16 << 20

// Loopback is where a run finds the name instead. It is the one that Debian gives, and leaves 127.0.0.1 to localhost.
var Loopback = netip.AddrFrom4([4]byte{127, 0, 1, 1})

// Hosts is the text of a hosts file, and the name of the host that has it.
type Hosts struct {
	Name string
	Text string
}

// Read returns this host's.
func Read() (Hosts, error) {
	name, err := os.Hostname()
	if err != nil {
		return Hosts{}, err
	}
	text, err := input.File(os.OpenFile, HostsFile, maxHosts)
	return Hosts{Name: name, Text: string(text)}, err
}

// entry parses a line that names the host. Of any other it returns no names.
func (h Hosts) entry(line string) (address netip.Addr, names []string) {
	line, _, _ = strings.Cut(line, "#")
	fields := strings.Fields(line)
	if !slices.ContainsFunc(fields, func(field string) bool { return strings.EqualFold(field, h.Name) }) {
		return netip.Addr{}, nil
	}
	address, err := netip.ParseAddr(fields[0])
	if err != nil {
		return netip.Addr{}, nil
	}
	return address, fields[1:]
}

// Outward lists the name's addresses that are not the loopback's.
func (h Hosts) Outward() []netip.Addr {
	var addresses []netip.Addr
	for line := range strings.Lines(h.Text) {
		if address, names := h.entry(line); len(names) > 0 && !address.IsLoopback() {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// OnLoopback returns the text in which the name and its aliases lead to the loopback, and nowhere else.
func (h Hosts) OnLoopback() string {
	var text strings.Builder
	isListed := false
	for line := range strings.Lines(h.Text) {
		address, names := h.entry(line)
		isListed = isListed || len(names) > 0
		if len(names) > 0 && !address.IsLoopback() {
			line = loopbackEntry(names...)
		}
		text.WriteString(line)
	}
	if !isListed { // DNS knows it, which a run cannot ask
		text.WriteString("\n" + loopbackEntry(h.Name))
	}
	return text.String()
}

func loopbackEntry(names ...string) string {
	return Loopback.String() + " " + strings.Join(names, " ") + "\n"
}
