package document

import "fornax-acquire-exec/internal/record"

// Prepared is one prepare step, as it ran. A step that was skipped has none.
type Prepared struct {
	Argv []string `json:"argv"`
	// ExitCode is nil if the step did not exit by itself.
	ExitCode     *int          `json:"exit_code"`
	Output       record.Masked `json:"output"`
	OutputPruned bool          `json:"output_pruned,omitempty"`
	// Each host is HOST:PORT.
	HostsReached []string `json:"hosts_reached"`
	HostsRefused []string `json:"hosts_refused"`
	// Optional is set if the step's failure would not have stopped the rerun.
	Optional bool `json:"optional,omitempty"`
	// NotKept says, on the last keep step, why what the keep steps added to the caches was discarded.
	NotKept string `json:"not_kept,omitempty"`
}

// A Service has the log of one run: the first that did not pass, or else the first.
type Service struct {
	Name   string        `json:"name"`
	Output record.Masked `json:"output"`
}
