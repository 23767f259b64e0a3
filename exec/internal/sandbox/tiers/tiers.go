// Package tiers has the one table from a tier's name to its backend, and what people are told about each.
package tiers

import (
	"errors"
	"os"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/process"
	"fornax-acquire-exec/internal/record"
)

// Backend returns a tier's backend. For a tier that this system lacks, it is one that refuses.
func Backend(tier record.Tier) sandbox.Backend {
	if backend, ok := backends[tier]; ok {
		return backend
	}
	return missing{}
}

// Prepare does the whole set-up of a Spec's tier.
func Prepare(spec sandbox.Spec) (*sandbox.Confinement, error) {
	if err := os.MkdirAll(spec.Dirs.Reports(), 0o700); err != nil {
		return nil, err
	}
	return Backend(spec.Tier).Prepare(sandbox.NewView(spec))
}

type missing struct{ process.Backend }

func (missing) Prepare(sandbox.View) (*sandbox.Confinement, error) {
	return nil, sandbox.Refusal(errors.New("only Linux has this tier"))
}
