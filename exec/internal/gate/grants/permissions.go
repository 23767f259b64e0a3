package grants

import "slices"

// Permissions go only to a command for which their rule is the first that admits it.
type Permissions struct {
	Network   bool     `toml:"network"`
	WriteTree bool     `toml:"write_tree"`
	Readable  []string `toml:"readable"`
	PassEnv   []string `toml:"pass_env"`
	Observe   Observe  `toml:"observe"`
	// Env sets variables for the command and its prepare steps.
	Env map[string]string `toml:"env"`
	// Path comes first on the command's PATH, and may supply its program. Each entry is relative to
	// the checkout, or to the sandbox's home if it starts with ~/.
	Path []string `toml:"path"`
	// HostPorts are ports of the host's loopback that appear on the sandbox's own.
	HostPorts []uint16 `toml:"host_ports"`
	// CopyTree gives the command a private copy of the checkout instead of an overlay.
	CopyTree bool      `toml:"copy_tree"`
	Prepare  []Step    `toml:"prepare"`
	Services []Service `toml:"service"`
}

// NeedsNetwork reports whether gate 1 must also allow network_call.
func (p Permissions) NeedsNetwork() bool {
	return p.Network || len(p.HostPorts) > 0 || len(p.Hosts()) > 0
}

// Hosts lists what any prepare step may reach.
func (p Permissions) Hosts() []string {
	var hosts []string
	for _, step := range p.Prepare {
		hosts = append(hosts, step.AllHosts()...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
