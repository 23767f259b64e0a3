package cli

import (
	"context"

	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/attempt"
	"fornax-acquire-exec/exec/internal/attempt/evidence"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A probeLine is the command line of `rerun` or `ci`, typed or in a sequence's step.
type probeLine interface {
	// probe looks at the parsed line as a whole, and returns what it asks for.
	probe(*pflag.FlagSet) (attempt.Probe, error)
}

// attemptProbe makes one attempt of a probe, and reports it.
func (a *app) attemptProbe(flags attemptFlags, probe attempt.Probe) error {
	return a.attempt(flags, func(ctx context.Context, e *attempt.Executor) *document.Record {
		return e.Attempt(ctx, probe)
	})
}

func evidenceFlag(flags *pflag.FlagSet, to **attempt.Evidence) {
	textFlag(flags, "evidence", "FILE", "take the target from Fornax evidence", func(name string) error {
		offer := func(ctx context.Context, picker *evidence.Picker) error { return readEvidence(ctx, name, picker) }
		*to = &attempt.Evidence{Offer: offer, IfEmpty: record.EvidenceInvalid}
		return nil
	})
}

func readEvidence(ctx context.Context, name string, picker *evidence.Picker) error {
	unusable := func(err error) error { return record.Because(record.EvidenceInvalid, "--evidence %s: %v", name, err) }
	text, err := interruptibly(ctx, func() ([]byte, error) { return input.StreamText(name, evidence.MaxFile) })
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return unusable(err)
	}
	if err := picker.Read(text); err != nil {
		return unusable(err)
	}
	return nil
}
