// Package gate decides what may be started. Decide applies gate 1 and then gate 2 to a Request, and
// is the only source of a Plan. Clear is the only source of a Cleared. Nothing here starts, sends or
// stores anything.
package gate

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/gate/roots"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// A Plan is a command that both gates allow, with all that was decided about it. It never changes,
// and its zero value allows nothing.
type Plan struct {
	terms  Terms
	digest record.Digest
	host   Host
}

// Terms are what a Plan says. They are a copy: changing them changes no Plan, and they run nothing.
type Terms struct {
	// Request has its defaults filled in and its restrictions applied.
	Request Request
	Home    home.Dir
	Config  record.Digest
	Roots   roots.Roots
	Place   fspath.Place

	// Prepare is run in order, before Command.
	Prepare []Launch
	Command Launch
	// RuleEnv names the variables that the command's rule sets.
	RuleEnv []string
	// Reports matches the JUnit files that the user named, if any.
	Reports toolchain.Glob

	// Tiers are those that may be used, strongest first.
	Tiers     []record.Tier
	Limits    policy.Limits
	MaxCache  policy.Bytes
	WriteTree bool
	CopyTree  bool
	// Hidden is the operator's own files, which no launch sees.
	Hidden []string

	Grant         record.Grant
	NeedsApproval bool
	Observe       grants.Observe
	// RunsInPreview is set for an observe that a dry run may really run.
	RunsInPreview bool
}

// A Launch is one process that a Plan may start: its command, or one of its prepare steps.
type Launch struct {
	Argv     []string
	Program  Program
	Env      environ.Env
	Timeout  time.Duration
	Readable []string
	// Path comes first on PATH. Each is relative to the checkout, or to the sandbox's home if it starts with ~/.
	Path []string

	// Network is the whole of it, which only the command can have.
	Network bool
	// HostPorts are the ports of the host's loopback that appear on the sandbox's own.
	HostPorts []uint16

	// Step is the zero value for the command.
	Step grants.Step
	// Grant is set only for a repository's prepare command, which has one of its own.
	Grant record.Grant
}

func newPlan(terms Terms, host Host) (Plan, error) {
	compared := terms
	if !terms.Command.Program.OnHost {
		// A run may rewrite a program of the checkout. Each run hashes the one in its view.
		compared.Command.Program.SHA256 = ""
	}
	text, err := json.Marshal(compared)
	if err != nil {
		return Plan{}, err
	}
	return Plan{terms: terms.clone(), digest: record.Sum(text), host: host}, nil
}

// Terms returns what the Plan says.
func (p Plan) Terms() Terms { return p.terms.clone() }

// Digest is the same for two Plans only if their terms are. It is empty for the zero Plan.
func (p Plan) Digest() record.Digest { return p.digest }

// Host is what another process needs, beside the Request and the config, to reach the same Plan.
func (p Plan) Host() Host {
	return Host{Env: maps.Clone(p.host.Env), Hashed: p.host.Hashed}
}

func (t Terms) clone() Terms {
	t.Request.Argv = slices.Clone(t.Request.Argv)
	t.Request.Only = slices.Clone(t.Request.Only)
	t.Request.Effects = slices.Clone(t.Request.Effects)
	t.Roots = slices.Clone(t.Roots)
	t.RuleEnv = slices.Clone(t.RuleEnv)
	t.Tiers = slices.Clone(t.Tiers)
	t.Hidden = slices.Clone(t.Hidden)
	t.Command = t.Command.clone()
	t.Prepare = slices.Clone(t.Prepare)
	for i, step := range t.Prepare {
		t.Prepare[i] = step.clone()
	}
	return t
}

func (l Launch) clone() Launch {
	l.Argv = slices.Clone(l.Argv)
	l.Program.InView = slices.Clone(l.Program.InView)
	l.Program.Pins = slices.Clone(l.Program.Pins)
	l.Env = maps.Clone(l.Env)
	l.Readable = slices.Clone(l.Readable)
	l.Path = slices.Clone(l.Path)
	l.HostPorts = slices.Clone(l.HostPorts)
	l.Step = l.Step.Clone()
	return l
}
