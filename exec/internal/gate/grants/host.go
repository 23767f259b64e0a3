package grants

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

const (
	maxHostName = 253
	maxLabel    = 63
)

// A Host is a name or an address, with a port.
type Host struct {
	// Name is in lower case, with no final dot and no brackets. It may start with "*.".
	Name string
	// Port is zero for both 80 and 443.
	Port uint16
}

// ParseHost reads HOST or HOST:PORT.
func ParseHost(text string) (Host, error) {
	if strings.Contains(text, "/") {
		return Host{}, fmt.Errorf("%q is not HOST or HOST:PORT: leave out the scheme and the path", text)
	}
	var host Host
	name, port, err := net.SplitHostPort(text)
	if err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return Host{}, fmt.Errorf("%q has no port from 1 to 65535 after its colon", text)
		}
		host.Port = uint16(number)
	} else {
		name = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	}
	if address, err := netip.ParseAddr(name); err == nil && address.Zone() == "" {
		host.Name = address.Unmap().String()
		return host, nil
	}
	name = strings.TrimSuffix(name, ".")
	if !isHostName(strings.TrimPrefix(name, "*.")) {
		return Host{}, fmt.Errorf("%q is not an address, a host's name in ASCII, or *. and such a name", text)
	}
	host.Name = strings.ToLower(name)
	return host, nil
}

func isHostName(name string) bool {
	if len(name) > maxHostName {
		return false
	}
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > maxLabel || label[0] == '-' || strings.ContainsFunc(label, foreignToLabels) {
			return false
		}
	}
	return true
}

func foreignToLabels(c rune) bool {
	letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	digit := '0' <= c && c <= '9'
	return !letter && !digit && c != '-' && c != '_'
}

// Admits reports whether h, as the operator wrote it, covers the host that was asked for.
func (h Host) Admits(asked Host) bool {
	webPort := asked.Port == 80 || asked.Port == 443
	if h.Port != asked.Port && (h.Port != 0 || !webPort) {
		return false
	}
	suffix, wild := strings.CutPrefix(h.Name, "*")
	if !wild {
		return h.Name == asked.Name
	}
	_, err := netip.ParseAddr(asked.Name)
	return err != nil && strings.HasSuffix(asked.Name, suffix)
}

// String is the reverse of ParseHost.
func (h Host) String() string {
	if h.Port == 0 {
		return h.Name
	}
	return net.JoinHostPort(h.Name, strconv.Itoa(int(h.Port)))
}
