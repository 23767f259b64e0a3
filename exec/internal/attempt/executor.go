// Package attempt is the one path of every attempt: the gates, the facts, the plan, the ledger's intent, approval,
// the probe, and the record. Typed commands, evidence, repositories, sequences and Fornax all take it.
package attempt

import (
	"context"
	"io"
	"sync"

	"fornax-acquire-exec/exec/internal/clearance"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/redact"
)

// A Console is the person at the keyboard, if there is one. Text given to it is not yet masked.
type Console struct {
	// Live, if not nil, takes a command's output as it arrives.
	Live io.Writer
	// Verbose asks for all that a runner prints.
	Verbose bool
	// Progress replaces the status line, and Heading adds a line that stays.
	Progress, Heading func(string)
	// Ask, if not nil, puts a yes-or-no question.
	Ask func(ctx context.Context, question string) (bool, error)
}

// An Executor makes the attempts of one invocation.
type Executor struct {
	Invocation document.Invocation
	Build      document.Executor
	Nonce      record.Nonce
	Redactor   *redact.Redactor
	Console    Console
	// Key is the signing key, once an attempt has found it.
	Key *attest.Key

	// salt is the same for all its plans, so that those of a sequence can be compared.
	salt gate.Salt
	// cleanup removes scratch files while a result is stored and shown.
	cleanup sync.WaitGroup
}

// Wait returns once the scratch files of every attempt are gone.
func (e *Executor) Wait() { e.cleanup.Wait() }

// Attempt takes a probe down the whole path. The record is redacted and, if possible, in the ledger.
func (e *Executor) Attempt(ctx context.Context, probe Probe) *document.Record {
	a, err := e.begin(probe.Kind())
	if err != nil {
		return a.finish(stopped(undecided(), err))
	}
	return a.finish(a.perform(ctx, probe))
}

func (a *attempt) perform(ctx context.Context, probe Probe) outcome {
	if a.Invocation.DryRun {
		return a.preview(ctx, probe, forPreview)
	}
	decided, err := probe.decide(ctx, a, forRun)
	if err != nil {
		return stopped(decided, err)
	}
	return a.carryOut(ctx, decided, nil)
}

// carryOut does what the gates allowed. approval is one that a sequence has already got for this plan, or nil.
func (a *attempt) carryOut(ctx context.Context, decided decision, approval *document.Approval) outcome {
	intent := a.intend(outcome{decision: decided, approval: approval})
	if decided.needsApproval && approval == nil {
		if _, err := intent(); err != nil {
			return stopped(decided, err)
		}
		answer, err := a.approve(ctx, decided)
		if err != nil {
			return outcome{decision: decided, approval: answer, findings: failedWith(err)}
		}
		if err := decided.plan.confirm(ctx); err != nil {
			return outcome{decision: decided, approval: answer, findings: failedWith(err)}
		}
		approval = answer
	}
	found := decided.plan.carryOut(ctx, a, func() (clearance.Cleared, error) {
		receipt, err := intent()
		return clearance.Clear(receipt, approval), err
	})
	if _, err := intent(); err != nil {
		found = failedWith(err)
	}
	return outcome{decision: decided, approval: approval, findings: found}
}

// preview is a dry run. Only an observe really runs, and only if the purpose is forPreview.
func (a *attempt) preview(ctx context.Context, probe Probe, purpose purpose) outcome {
	decided, err := probe.decide(ctx, a, purpose)
	if err != nil {
		return stopped(decided, err)
	}
	if decided.runsInPreview {
		return unproven(a.carryOut(ctx, decided, nil))
	}
	result := record.Because(record.DryRun, "both gates allow this; nothing was started or sent")
	if decided.needsApproval {
		if err := a.checkProvider(); err != nil {
			return stopped(decided, err)
		}
		result.Message += "; it would need approval"
	}
	return outcome{decision: decided, findings: resultOnly(result)}
}

// unproven takes every verdict out of an observe that ran in a dry run.
func unproven(observed outcome) outcome {
	found := &observed.findings
	found.Tests = nil
	found.Basis = ""
	for i := range found.Runs {
		found.Runs[i].Verdict = record.NotRun
	}
	const allowed = "both gates allow this; it is an observe, "
	switch {
	case found.Result.Reason == record.Interrupted || found.Result.Reason == record.LedgerUnavailable:
	case len(found.Runs) == 0:
		found.Result = record.Because(record.DryRun, allowed+"but could not run here: %s", found.Result.Message)
	default:
		found.Result = record.Because(record.DryRun, allowed+"so it ran, and proves nothing")
	}
	return observed
}
