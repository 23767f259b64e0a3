package grants

import (
	"maps"
	"slices"

	"fornax-acquire-exec/internal/stepscript"
)

// Upward starts a path in When or Unless that is looked for in the working directory and in each
// directory above it, as far as the checkout's root.
const Upward = ".../"

// A Step prepares a checkout for its command. It runs first, in the view that the command then gets.
type Step struct {
	Argv []string `toml:"argv"`
	// CommandWords are patterns. Each word of the command that matches one is added to Argv.
	CommandWords []string `toml:"command_words"`
	// Env sets variables for this step alone.
	Env map[string]string `toml:"env"`
	// Script names one of our own scripts, whose text the step gets in a variable.
	Script stepscript.Name `toml:"script"`

	// When and Unless are paths from the working directory. The step is skipped if When has some and
	// none of them exists, or if one of Unless does.
	When   []string `toml:"when"`
	Unless []string `toml:"unless"`
	// Mentions, if it has any, makes a file of When count only if it holds one of these texts.
	Mentions []string `toml:"mentions"`

	// Hosts are all that the step can reach, through our proxy.
	Hosts []string `toml:"hosts"`
	// PrivateHosts are more of them, whose names may resolve to addresses that are not public.
	PrivateHosts []string `toml:"private_hosts"`
	// Fetch gives the step the proxy even with no hosts, so that the record says which it asked for.
	Fetch bool `toml:"fetch"`
	// NeedsHost skips the step while it has no hosts. It is for one that is slow to find nothing to do.
	NeedsHost bool `toml:"needs_host"`

	// Keep says that the step runs none of the checkout's code, so that what it adds to the caches may be kept.
	Keep bool `toml:"keep"`
	// Optional lets the command run though the step failed.
	Optional bool `toml:"optional"`
	// Warm says that a keep step only saves time. It is skipped while the kept cache is fresh, and
	// optional unless it is refused a host.
	Warm bool `toml:"warm"`
}

// Clone returns a copy that shares nothing with s.
func (s Step) Clone() Step {
	s.Argv = slices.Clone(s.Argv)
	s.CommandWords = slices.Clone(s.CommandWords)
	s.Env = maps.Clone(s.Env)
	s.When = slices.Clone(s.When)
	s.Unless = slices.Clone(s.Unless)
	s.Mentions = slices.Clone(s.Mentions)
	s.Hosts = slices.Clone(s.Hosts)
	s.PrivateHosts = slices.Clone(s.PrivateHosts)
	return s
}

// ArgvFor is the step's argv before a command that gate 2 has admitted.
func (s Step) ArgvFor(command []string) []string {
	argv := slices.Clone(s.Argv)
	for _, word := range command {
		if matches(s.CommandWords, word) {
			argv = append(argv, word)
		}
	}
	return argv
}

// AllHosts lists what the step may reach. A step with any needs network_call from gate 1.
func (s Step) AllHosts() []string {
	return slices.Concat(s.Hosts, s.PrivateHosts)
}

// Fetches reports whether the step gets the proxy.
func (s Step) Fetches() bool {
	return s.Fetch || len(s.AllHosts()) > 0
}

// LoopbackPorts lists the ports of hosts such as localhost:8080. Many programs never use a proxy
// for those, so each is also forwarded from the sandbox's own loopback.
func (s Step) LoopbackPorts() []uint16 {
	var ports []uint16
	for _, text := range s.AllHosts() {
		host, err := ParseHost(text)
		if err == nil && host.Port != 0 && (host.Name == "localhost" || host.Name == "127.0.0.1") {
			ports = append(ports, host.Port)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// Variables are those that the step has beyond its command's.
func (s Step) Variables() map[string]string {
	variables := map[string]string{}
	maps.Copy(variables, s.Env)
	if s.Script != "" {
		variables[stepscript.Variable] = s.Script.Text()
	}
	return variables
}
