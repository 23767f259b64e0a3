// Package attempt is the one path of every attempt: the gates, the ledger's intent, approval, the
// probe, and the record. Typed commands, evidence, repositories, sequences and Fornax all take it.
package attempt

import (
	"context"
	"io"
	"sync"

	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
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
	Invocation record.Invocation
	Build      record.Executor
	Nonce      record.Nonce
	Redactor   *redact.Redactor
	Console    Console
	// Key is the signing key, once an attempt has found it.
	Key *attest.Key

	// tidying removes scratch files while a result is stored and shown.
	tidying sync.WaitGroup
}

// Wait returns once the scratch files of every attempt are gone.
func (e *Executor) Wait() { e.tidying.Wait() }

// Attempt takes a probe down the whole path. The record is redacted and, if possible, in the ledger.
func (e *Executor) Attempt(ctx context.Context, probe Probe) *record.Record {
	a, err := e.begin(probe.Kind())
	if err != nil {
		return a.finish(stopped(notJudged(), err))
	}
	return a.finish(a.perform(ctx, probe))
}

func (a *attempt) perform(ctx context.Context, probe Probe) account {
	ruling, err := probe.judge(ctx, a.config, a.Invocation.DryRun)
	if err != nil {
		return stopped(ruling, err)
	}
	if a.Invocation.DryRun {
		return a.preview(ctx, ruling)
	}
	return a.carryOut(ctx, ruling, nil)
}

// carryOut does what the gates allowed. approval is one that a sequence has already got, or nil.
func (a *attempt) carryOut(ctx context.Context, ruling ruling, approval *record.Approval) account {
	intent := a.intend(account{ruling: ruling, approval: approval})
	if ruling.needsApproval && approval == nil {
		if _, err := intent(); err != nil {
			return stopped(ruling, err)
		}
		answer, err := a.approve(ctx, ruling)
		if err != nil {
			return account{ruling: ruling, approval: answer, findings: nothingBut(err)}
		}
		approval = answer
	}
	found := ruling.find(ctx, a, leave{intent: intent, approval: approval})
	if _, err := intent(); err != nil {
		found = nothingBut(err)
	}
	return account{ruling: ruling, approval: approval, findings: found}
}

// preview is all of a dry run that comes after the gates. Only an observe really runs.
func (a *attempt) preview(ctx context.Context, ruling ruling) account {
	if ruling.runsInPreview {
		return unproven(a.carryOut(ctx, ruling, nil))
	}
	result := record.Because(record.DryRun, "both gates allow this; nothing was started or sent")
	if ruling.needsApproval {
		if err := a.checkProvider(); err != nil {
			return stopped(ruling, err)
		}
		result.Message += "; it would need approval"
	}
	return account{ruling: ruling, findings: only(result)}
}

// unproven takes every verdict out of an observe that ran in a dry run.
func unproven(observed account) account {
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
