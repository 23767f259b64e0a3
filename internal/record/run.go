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
	// Limits is absent where none could be enforced, and Usage when the supervisor was lost.
	Limits *Limits `json:"limits,omitempty"`
	Usage  *Usage  `json:"usage,omitempty"`
}

// Limits are the bounds that a run had.
type Limits struct {
	MemoryBytes int64 `json:"memory_bytes"`
	Processes   int   `json:"processes"`
	DiskBytes   int64 `json:"disk_bytes"`
	// EnforcedBy holds for memory and processes. The supervisor always watches the disk.
	EnforcedBy Enforcer `json:"enforced_by"`
}

// An Enforcer is what keeps a run within its limits.
type Enforcer string

// The enforcers.
const (
	ByCgroup     Enforcer = "cgroup"
	BySupervisor Enforcer = "supervisor"
)

// Usage is what a run's processes used together. A brief peak can be missed.
type Usage struct {
	PeakMemoryBytes int64 `json:"peak_memory_bytes"`
	PeakProcesses   int   `json:"peak_processes"`
	CPUMS           int64 `json:"cpu_ms"`
}

// A Signal is a signal's name, such as SIGKILL.
type Signal string
