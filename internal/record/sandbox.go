package record

// A Tier is a level of confinement.
type Tier string

// The tiers.
const (
	Namespaces Tier = "namespaces"
	Landlock   Tier = "landlock"
	Process    Tier = "process"
)

// Tiers lists every Tier, strongest first.
var Tiers = []Tier{Namespaces, Landlock, Process}

// Sandbox says how a run was confined.
type Sandbox struct {
	Tier        Tier        `json:"tier"`
	LandlockABI int         `json:"landlock_abi,omitempty"`
	Protections Protections `json:"protections"`
	// Fallback is why a stronger tier could not be used.
	Fallback string `json:"fallback,omitempty"`
}

// Protections says which guarantees the kernel enforced.
type Protections struct {
	ProcessTree  bool `json:"process_tree"`
	Checkout     bool `json:"checkout"`
	HostWrites   bool `json:"host_writes"`
	HostMetadata bool `json:"host_metadata"`
	HostReads    bool `json:"host_reads"`
	Network      bool `json:"network"`
	HostSockets  bool `json:"host_sockets"`
	Signals      bool `json:"signals"`
	// These two are nil in records that are older than they are.
	HostLoopback *bool `json:"host_loopback,omitempty"`
	SystemCalls  *bool `json:"system_calls,omitempty"`
}

// Missing names the protections that did not hold.
func (p Protections) Missing() []string {
	var missing []string
	for _, protection := range []struct {
		name string
		held bool
	}{
		{"process_tree", p.ProcessTree},
		{"checkout", p.Checkout},
		{"host_writes", p.HostWrites},
		{"host_metadata", p.HostMetadata},
		{"host_reads", p.HostReads},
		{"network", p.Network},
		// Where the whole network is open, that says it all.
		{"host_loopback", !p.Network || p.HostLoopback == nil || *p.HostLoopback},
		{"host_sockets", p.HostSockets},
		{"signals", p.Signals},
		{"system_calls", p.SystemCalls == nil || *p.SystemCalls},
	} {
		if !protection.held {
			missing = append(missing, protection.name)
		}
	}
	return missing
}

// Writes lists what a run wrote to its view of the checkout. All of it was discarded.
type Writes struct {
	Paths     []string `json:"paths"`
	Deleted   []string `json:"deleted,omitempty"`
	Truncated bool     `json:"truncated"`
}
