package record

// Prepared is one prepare step, as it ran.
type Prepared struct {
	Argv     []string `json:"argv"`
	ExitCode *int     `json:"exit_code"`
	Output   Masked   `json:"output"`
	// Each host is HOST:PORT.
	HostsReached []string `json:"hosts_reached"`
	HostsRefused []string `json:"hosts_refused"`
}
