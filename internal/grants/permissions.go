package grants

// Permissions go only to a command for which their rule is the first that admits it.
type Permissions struct {
	Network   bool     `toml:"network"`
	WriteTree bool     `toml:"write_tree"`
	Readable  []string `toml:"readable"`
	PassEnv   []string `toml:"pass_env"`
	Observe   Observe  `toml:"observe"`
	// Env sets variables for the command and its prepare steps.
	Env map[string]string `toml:"env"`
	// HostPorts are ports of the host's loopback that appear on the sandbox's own.
	HostPorts []uint16 `toml:"host_ports"`
	// CopyTree gives the command a private copy of the checkout instead of an overlay.
	CopyTree bool   `toml:"copy_tree"`
	Prepare  []Step `toml:"prepare"`
}
