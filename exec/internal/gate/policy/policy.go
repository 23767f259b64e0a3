// Package policy is gate 1: which kinds of side effect this host allows. It knows nothing of
// commands or repositories.
package policy

import (
	"slices"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

// An Effect is a kind of side effect.
type Effect string

// Fornax's side effects.
const (
	WorktreeMutation Effect = "ephemeral_worktree_mutation"
	ProcessSpawn     Effect = "process_spawn"
	NetworkCall      Effect = "network_call"
	WriteOutside     Effect = "filesystem_write_outside_worktree"
)

// Effects lists every Effect.
var Effects = []Effect{WorktreeMutation, ProcessSpawn, NetworkCall, WriteOutside}

// Policy is the operator's list under the host's ceiling. The zero value denies everything.
type Policy struct {
	File    string
	Allowed []Effect
	Ceiling Ceiling
}

// Allows returns a refusal that names the first effect that is denied.
func (p Policy) Allows(effects ...Effect) error {
	for _, effect := range effects {
		refusal := record.Because(record.PolicyRefused, "gate 1 (host policy) does not allow %s", effect)
		switch {
		case effect == WriteOutside || !slices.Contains(Effects, effect):
			return refusal.Try("no setting allows it")
		case p.Ceiling.Broken != nil:
			return refusal.Try("the host's ceiling denies everything until root mends it: %v", p.Ceiling.Broken)
		case p.Ceiling.Allowed != nil && !slices.Contains(*p.Ceiling.Allowed, effect):
			return refusal.Try("the host's ceiling leaves it out; only root can add it, in %s", CeilingFile)
		case !slices.Contains(p.Allowed, effect):
			return refusal.Try("to allow it, put this in %s:\n  [experiment]\n  allowed_side_effects = %s",
				p.File, input.TOMLList(append(slices.Clone(p.Allowed), effect)))
		}
	}
	return nil
}
