package gate

import (
	"maps"
	"slices"
	"syscall"
	"time"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// Terms are what the gates allow, whatever the checkout holds. They are a copy: changing them changes
// no decision, and they run nothing.
type Terms struct {
	// Request has its defaults filled in and its restrictions applied.
	Request Request
	Config  record.Digest
	Confinement

	// Prepare has every step that the grant allows. A Plan picks among them.
	Prepare  []Launch
	Services []Service
	Command  Launch
	// RuleEnv names the variables that the command's rule sets.
	RuleEnv []string
	// Reports matches the JUnit files that the user named, if any.
	Reports   toolchain.Glob
	Artifacts []toolchain.Glob
	MaxCache  policy.Bytes

	Grant         record.Grant
	NeedsApproval bool
	Observe       grants.Observe
	// RunsInPreview is set for an observe that a dry run may really run.
	RunsInPreview bool
}

// Confinement is what a sandbox is built from, beside its launch.
type Confinement struct {
	Home  home.Dir
	Place fspath.Place
	// Tiers are those that may be used, strongest first.
	Tiers []record.Tier
	// AcceptsWeaker lets a tier be used though this host cannot give all that tiers.Demand asks for.
	AcceptsWeaker bool
	Limits        policy.Limits
	WriteTree     bool
	CopyTree      bool
	// Hidden is the operator's own files, which no launch sees.
	Hidden []string
}

// A Launch is one process that may be started: a command, a prepare step, a service, or git.
type Launch struct {
	Argv    []string
	Program Program
	// Env also tells the sandbox where the toolchains are. HookEnv is set on top of it.
	Env     environ.Env
	HookEnv environ.Env
	// Path comes first on PATH. Each is relative to the checkout, or to the sandbox's home if it starts with ~/.
	Path     []string
	Readable []string
	Timeout  time.Duration

	// Network gives it the host's whole network. Only the command can have that.
	Network bool
	// HostPorts are the ports of the host's loopback that appear on the sandbox's own.
	HostPorts []uint16

	// Conditions are the zero value but in a diagnosis.
	Conditions Conditions

	// Step is the zero value for all but a prepare step.
	Step grants.Step
	// Grant is set only for a repository's prepare command, which has one of its own.
	Grant record.Grant

	// These three are as in toolchain.Instrumented.
	DumpSignal syscall.Signal
	Linger     time.Duration
	GradleHome bool
}

// IsStep reports whether the launch is a prepare step.
func (l Launch) IsStep() bool { return l.Step.Argv != nil }

func (t Terms) clone() Terms {
	t.Request.Argv = slices.Clone(t.Request.Argv)
	t.Request.Only = slices.Clone(t.Request.Only)
	t.Request.Effects = slices.Clone(t.Request.Effects)
	t.Request.Artifacts = slices.Clone(t.Request.Artifacts)
	t.Artifacts = slices.Clone(t.Artifacts)
	t.Confinement = t.Confinement.clone()
	t.Prepare = cloneLaunches(t.Prepare)
	t.Services = cloneServices(t.Services)
	t.Command = t.Command.clone()
	t.RuleEnv = slices.Clone(t.RuleEnv)
	return t
}

func (c Confinement) clone() Confinement {
	c.Tiers = slices.Clone(c.Tiers)
	c.Hidden = slices.Clone(c.Hidden)
	return c
}

func (l Launch) clone() Launch {
	l.Argv = slices.Clone(l.Argv)
	l.Program.InView = slices.Clone(l.Program.InView)
	l.Program.Pins = slices.Clone(l.Program.Pins)
	l.Env = maps.Clone(l.Env)
	l.HookEnv = maps.Clone(l.HookEnv)
	l.Path = slices.Clone(l.Path)
	l.Readable = slices.Clone(l.Readable)
	l.HostPorts = slices.Clone(l.HostPorts)
	l.Step = l.Step.Clone()
	return l
}

func cloneLaunches(launches []Launch) []Launch {
	var cloned []Launch
	for _, launch := range launches {
		cloned = append(cloned, launch.clone())
	}
	return cloned
}
