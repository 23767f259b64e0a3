package gate

import (
	"crypto/rand"
	"time"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/record"
)

// The default and the limits of a Request.
const (
	DefaultTimeout = 10 * time.Minute
	MaxRepeat      = 1000
	MaxJobs        = 64
)

// A Request asks for a command to be run. All of it is untrusted.
type Request struct {
	Probe record.Probe
	Argv  []string
	Dir   string
	// Effects are needed from gate 1 as well as those that the command's grant implies.
	Effects []policy.Effect

	// Timeout is for each run. Zero asks for the default.
	Timeout  time.Duration
	Repeat   int
	Jobs     int
	MinTests int
	JUnit    string
	// Artifacts are globs as they were typed, and ArtifactDir is an absolute path.
	Artifacts   []string
	ArtifactDir string
	// Only, if not empty, narrows the run to these tests.
	Only []record.Case

	// OfCommits is set if the command runs on trees that are written from commits.
	OfCommits bool
	// Preview is set for a dry run.
	Preview bool

	// RepoDir is where the repository file is, if the command comes from one.
	RepoDir   string
	TrustFlag bool
}

// A Host is what a decision knows of this process. The rest it reads from the config and from files.
type Host struct {
	Env environ.Env
	// Hashed, if set, spares reading a program that has not changed since.
	Hashed Fingerprint
	Salt   Salt
}

// A Salt goes into a Plan's digest and into no record. The digest covers the values of passed variables,
// and without it a reader could test guesses at them.
type Salt string

// NewSalt returns one for the attempts of one invocation.
func NewSalt() Salt { return Salt(rand.Text()) }
