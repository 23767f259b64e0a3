package sandbox

import (
	"path/filepath"

	"fornax-acquire-exec/internal/record"
)

// Where sysfs lists the network interfaces, as links, and where those of no device lead.
const (
	Interfaces        = "/sys/class/net"
	VirtualInterfaces = "/sys/devices/virtual/net"
)

// showInterfaces shows the host's to a run in the host's network namespace, which netlink tells as much.
func (p *planner) showInterfaces() {
	if p.Tier == record.Namespaces && !p.Network {
		return
	}
	p.show(p.follow(Interfaces), ReadOnly)
	p.show(p.follow(VirtualInterfaces), ReadOnly)
	entries, _ := p.host.list(Interfaces) // a host may have no sysfs
	for _, entry := range entries {
		p.show(p.follow(filepath.Join(Interfaces, entry.Name())), ReadOnly)
	}
}
