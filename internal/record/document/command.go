package document

import "fornax-acquire-exec/internal/record"

// Command is what a rerun ran, or would run.
type Command struct {
	Argv         []string        `json:"argv"`
	ExecutedArgv []string        `json:"executed_argv,omitempty"`
	Cwd          string          `json:"cwd,omitempty"`
	Checkout     string          `json:"checkout,omitempty"`
	Program      *record.Program `json:"program,omitempty"`
	TimeoutMS    int64           `json:"timeout_ms,omitempty"`
	Repeat       int             `json:"repeat,omitempty"`
	JUnit        string          `json:"junit,omitempty"`
	// Tiers are the sandbox tiers that may be used, in the order in which they are tried.
	Tiers     []record.Tier `json:"sandbox_tiers,omitempty"`
	Network   bool          `json:"network,omitempty"`
	WriteTree bool          `json:"write_tree,omitempty"`
	CopyTree  bool          `json:"copy_tree,omitempty"`
	Observe   string        `json:"observe,omitempty"`

	// Base is the commit to compare with, or the good one of a bisect.
	Base record.Commit `json:"base,omitempty"`
	// Carried are the paths that each commit takes from the working tree.
	Carried []string `json:"carried,omitempty"`
	// MaxRuns is how often the command may be started in all.
	MaxRuns int `json:"max_runs,omitempty"`
	// Jobs is how many runs were asked to go on side by side, if more than one.
	Jobs     int `json:"jobs,omitempty"`
	MinTests int `json:"min_tests,omitempty"`
	// Only names the tests to which the run was narrowed. With it, the record is not about the whole command.
	Only      []record.Masked  `json:"only,omitempty"`
	HostPorts []uint16         `json:"host_ports,omitempty"`
	Prepare   []PrepareStep    `json:"prepare,omitempty"`
	Services  []PlannedService `json:"services,omitempty"`
	// Artifacts are the globs of the files to hand back, and ArtifactDir is where they go.
	Artifacts   []string `json:"artifacts,omitempty"`
	ArtifactDir string   `json:"artifact_dir,omitempty"`
	// Env names the variables that the rule sets.
	Env []string `json:"env,omitempty"`
	// AddedEnv names the variables that we set or extend.
	AddedEnv []string `json:"added_env,omitempty"`
	// DroppedEnv names the caller's variables that would have selected tests or changed the build.
	DroppedEnv []string `json:"dropped_env,omitempty"`
}

// A PrepareStep is a command that is planned to run first.
type PrepareStep struct {
	Argv  []string `json:"argv"`
	Hosts []string `json:"hosts,omitempty"`
	Keep  bool     `json:"keep,omitempty"`
	// Skipped is set if the Plan leaves it out, because no tree needs it or it has no host.
	Skipped bool `json:"skipped,omitempty"`
	// Grant is what admitted a repository's prepare command. A rule's own step has none.
	Grant *record.Grant `json:"grant,omitempty"`
}

// A PlannedService starts before each run. A preset has only its name.
type PlannedService struct {
	Name  string   `json:"name"`
	Argv  []string `json:"argv,omitempty"`
	Ready []string `json:"ready,omitempty"`
}
