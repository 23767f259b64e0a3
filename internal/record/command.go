package record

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
