// Package sandbox says what a run may see of the host, as a View, and what a tier must do to enforce
// that, as a Backend. It changes nothing and starts nothing.
package sandbox

import (
	"cmp"

	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
)

// A Spec is what one group of launches may see and do.
type Spec struct {
	Tier  record.Tier
	Place fspath.Place
	Dirs  scratch.Dirs
	// Env is the main launch's. It says where the toolchains are.
	Env environ.Env
	// Programs are all that will be started. An empty one is none.
	Programs  []string
	Network   bool
	WriteTree bool
	CopyTree  bool
	Stage     Stage
	Readable  []string
	// Hidden is secrets, which stay out of sight whatever else is visible.
	Hidden []string
	// NoToolchains leaves the toolchains, their caches and PATH out of the view, which is then quick to set up.
	NoToolchains bool
}

// A Stage says what becomes of a run's writes.
type Stage int

// The stages.
const (
	// Testing is the command. What it writes to the checkout, no other run sees.
	Testing Stage = iota
	// Preparing is a prepare step. The later steps and runs of its site see what it writes.
	Preparing
	// Keeping is a prepare step whose additions to the caches may outlive the invocation.
	Keeping
)

// Origin is the directory that holds the files to be tested.
func (s Spec) Origin() string { return cmp.Or(s.Dirs.Source, s.Place.Checkout) }

// WritesInPlace reports whether the rule lets the command write to the real checkout.
func (s Spec) WritesInPlace() bool { return s.WriteTree && !s.CopyTree && s.Dirs.Source == "" }
