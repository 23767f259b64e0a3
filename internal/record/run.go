package record

// A Run is one execution of the command.
type Run struct {
	Verdict         Verdict `json:"verdict"`
	ExitCode        *int    `json:"exit_code"`
	Signal          *Signal `json:"signal"`
	TimedOut        bool    `json:"timed_out,omitempty"`
	DurationMS      int64   `json:"duration_ms"`
	Output          Masked  `json:"output"`
	OutputBytes     int64   `json:"output_bytes"`
	OutputTruncated bool    `json:"output_truncated"`
	OutputPruned    bool    `json:"output_pruned,omitempty"`
	// Leftovers counts the processes that outlived the command and were killed.
	Leftovers int     `json:"leftover_processes"`
	Sandbox   Sandbox `json:"sandbox"`
	Writes    *Writes `json:"writes,omitempty"`
}

// A Signal is a signal's name, such as SIGKILL.
type Signal string
