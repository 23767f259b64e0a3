package record

import "strings"

// A Commit is a git commit's name, in lower-case hex.
type Commit string

// ParseCommit accepts 7 to 40 lower-case hex digits.
func ParseCommit(s string) (Commit, bool) {
	if len(s) < 7 || len(s) > 40 || strings.Trim(s, "0123456789abcdef") != "" {
		return "", false
	}
	return Commit(s), true
}

// Full reports whether c is not abbreviated.
func (c Commit) Full() bool { return len(c) == 40 }

// Short is c as people quote it.
func (c Commit) Short() string { return string(c[:min(len(c), 12)]) }

// Command is what a rerun ran, or would run.
type Command struct {
	Argv         []string `json:"argv"`
	ExecutedArgv []string `json:"executed_argv,omitempty"`
	Cwd          string   `json:"cwd,omitempty"`
	Checkout     string   `json:"checkout,omitempty"`
	Program      *Program `json:"program,omitempty"`
	TimeoutMS    int64    `json:"timeout_ms,omitempty"`
	Repeat       int      `json:"repeat,omitempty"`
	JUnit        string   `json:"junit,omitempty"`
	// Tiers are the sandbox tiers that may be used, in the order in which they are tried.
	Tiers     []Tier `json:"sandbox_tiers,omitempty"`
	Network   bool   `json:"network,omitempty"`
	WriteTree bool   `json:"write_tree,omitempty"`
	Observe   string `json:"observe,omitempty"`
}

// Program is the file that a command's first word resolved to.
type Program struct {
	Path   string `json:"path"`
	SHA256 Digest `json:"sha256"`
}

// Subject is the code under test, as it was before the first run.
type Subject struct {
	Commit       Commit `json:"commit,omitempty"`
	Branch       string `json:"branch,omitempty"`
	Dirty        *bool  `json:"dirty"`
	IgnoredFiles *bool  `json:"ignored_files"`
	// Note names a difference, or says why Dirty is unknown.
	Note string `json:"note,omitempty"`
}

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
}

// Missing names the protections that did not hold.
func (p Protections) Missing() []string {
	var missing []string
	for _, protection := range []struct {
		name string
		held bool
	}{
		{"process_tree", p.ProcessTree}, {"checkout", p.Checkout}, {"host_writes", p.HostWrites},
		{"host_metadata", p.HostMetadata}, {"host_reads", p.HostReads}, {"network", p.Network},
		{"host_sockets", p.HostSockets}, {"signals", p.Signals},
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

// A Status is how a test case ended.
type Status string

// The statuses.
const (
	CasePassed  Status = "passed"
	CaseFailed  Status = "failed"
	CaseSkipped Status = "skipped"
	CaseFlaky   Status = "flaky"
)

// Counts counts each test once, however often it ran.
type Counts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	Flaky   int `json:"flaky"`
}

// Total is the number of tests.
func (c Counts) Total() int { return c.Passed + c.Failed + c.Skipped + c.Flaky }

// A Runner is a source of per-test results.
type Runner string

// Tests is the per-test result of all runs.
type Tests struct {
	Runner Runner `json:"runner"`
	Counts
	Cases          []Case `json:"cases"`
	CasesTruncated bool   `json:"cases_truncated,omitempty"`
}

// A Case is one test.
type Case struct {
	Name       Masked   `json:"name"`
	Suite      Masked   `json:"suite,omitempty"`
	Status     Status   `json:"status"`
	DurationMS *float64 `json:"duration_ms,omitempty"`
	Passes     int      `json:"passes,omitempty"`
	Failures   int      `json:"failures,omitempty"`
	Excerpt    Masked   `json:"excerpt,omitempty"`
}
