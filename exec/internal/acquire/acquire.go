// Package acquire is the one path of every attempt: gate 1, gate 2, the ledger's intent, approval,
// the probe, and the record. Typed commands, evidence, repositories, sequences and Fornax all take it.
package acquire

import (
	"context"
	"errors"
	"io"
	"slices"

	"fornax-acquire-exec/exec/internal/ci"
	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/evidence"
	"fornax-acquire-exec/internal/grants"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/redact"
	"fornax-acquire-exec/internal/subject"
)

// A Console is the person at the keyboard, if there is one. Text given to it is not yet masked.
type Console struct {
	// Live, if not nil, takes a command's output as it arrives.
	Live io.Writer
	// Progress replaces the status line, and Heading adds a line that stays.
	Progress, Heading func(string)
	// Ask, if not nil, puts a yes-or-no question.
	Ask func(ctx context.Context, question string) (bool, error)
}

// An Executor makes the attempts of one invocation.
type Executor struct {
	Invocation record.Invocation
	Build      record.Executor
	Redactor   *redact.Redactor
	Console    Console
	// Key is the signing key, once an attempt has found it.
	Key *attest.Key
}

// A Request asks for one probe. Of Rerun and CI, only the one for that probe is read.
type Request struct {
	Probe record.Probe
	Rerun rerun.Request
	CI    ci.Request
	// Evidence, if not nil, offers the rows from which the command or the commit is taken.
	Evidence func(*evidence.Picker) error
	// Effects are needed as well as the probe's own.
	Effects []policy.Effect
}

// Attempt takes a request down the whole path. The record is redacted and, if possible, in the ledger.
func (e *Executor) Attempt(ctx context.Context, r Request) *record.Record {
	a, err := e.begin(r.Probe)
	if err == nil {
		err = a.perform(ctx, r)
	}
	a.conclude(err)
	return a.finish()
}

// perform always returns a record.Result, unless something unforeseen went wrong.
func (a *attempt) perform(ctx context.Context, r Request) error {
	if err := a.judge(r); err != nil {
		return err
	}
	if a.Invocation.DryRun {
		return a.preview(ctx)
	}
	if a.job != nil {
		a.job.Warm()
	}
	if err := a.intend(); err != nil {
		return err
	}
	if err := a.approve(ctx); err != nil {
		return err
	}
	return a.probe(ctx)
}

// judge applies both gates. It starts, sends and stores nothing.
func (a *attempt) judge(r Request) error {
	own := policy.ProcessSpawn
	if r.Probe == record.QueryCIStatus {
		own = policy.NetworkCall
	} else {
		a.noteCommand(r.Rerun.Argv)
	}
	permit, err := a.gate1(append(slices.Clone(r.Effects), own)...)
	if err != nil {
		return err
	}
	if err = a.target(&r); err == nil && r.Probe == record.QueryCIStatus {
		err = a.authorizeQuery(permit, r.CI)
	} else if err == nil {
		err = a.authorizeJob(permit, r.Rerun)
	}
	if err != nil && a.record.Gates.HostPolicy == record.Allow && record.ResultOf(err).Reason.Meaning().Exit == record.ExitRefused {
		a.record.Gates.ExecutorGrants, a.record.Grant = record.Deny, nil
	}
	return err
}

// noteCommand lets the record of a refusal name the command, if it is well formed.
func (a *attempt) noteCommand(argv []string) {
	if grants.CheckArgv(argv) == nil {
		a.record.Command = &record.Command{Argv: argv}
	}
}

func (a *attempt) gate1(effects ...policy.Effect) (policy.Permit, error) {
	permit, err := a.config.Policy.Check(effects...)
	if a.record.Gates.HostPolicy = record.Allow; err != nil {
		a.record.Gates.HostPolicy = record.Deny
	}
	return permit, err
}

// target fills in the command or the commit from evidence, or the commit from the checkout.
func (a *attempt) target(r *Request) (err error) {
	if r.Evidence == nil {
		if r.Probe == record.QueryCIStatus && r.CI.Commit == "HEAD" {
			r.CI.Commit, err = a.head(r.Rerun.Dir)
		}
		return err
	}
	picker := &evidence.Picker{Probe: r.Probe}
	if err := r.Evidence(picker); err != nil {
		return err
	}
	if a.record.Source = &picker.Source; picker.Target == nil {
		reason := record.EvidenceInvalid
		if a.record.Fornax != nil {
			reason = record.NoTarget
		}
		return record.Because(reason, "the evidence has no usable %s (%d skipped)", picker.Wanted(), picker.Source.Skipped).
			Try("give the target yourself: -- ARGV... for a rerun, --commit SHA for CI")
	}
	if r.Probe == record.QueryCIStatus {
		commit, err := picker.Commit()
		r.CI.Commit = string(commit)
		return err
	}
	if r.Rerun.Argv, err = picker.Argv(); err == nil {
		a.noteCommand(r.Rerun.Argv)
	}
	return err
}

func (a *attempt) head(dir string) (string, error) {
	place, err := a.config.Locate(dir)
	if err != nil {
		return "", err
	}
	var commit record.Commit
	repo, err := subject.Find(place.Checkout, a.config.Roots)
	if err == nil {
		commit, _, err = repo.Head()
	}
	if err != nil {
		return "", record.Because(record.BadCommit, "HEAD names no commit in %s: %v", place.Checkout, err).Try("give the SHA with --commit")
	}
	return string(commit), nil
}

func (a *attempt) authorizeQuery(permit policy.Permit, r ci.Request) (err error) {
	if a.query, err = ci.Authorize(a.config, permit, r); err == nil {
		a.record.Gates.ExecutorGrants, a.record.Grant, a.record.CI = record.Allow, &a.query.Grant, a.query.About()
	}
	return err
}

func (a *attempt) authorizeJob(permit policy.Permit, r rerun.Request) (err error) {
	if a.job, err = rerun.Authorize(a.config, permit, r); err != nil {
		return err
	}
	a.record.Gates.ExecutorGrants, a.record.Grant = record.Allow, &a.job.Grant
	if a.job.NeedsNetwork() {
		permit, err = a.gate1(policy.NetworkCall)
	}
	if err == nil {
		err = a.job.Ready(permit)
	}
	if err == nil {
		err = a.job.Identify()
	}
	a.record.Command = a.job.Command()
	return err
}

func (a *attempt) probe(ctx context.Context) record.Result {
	if a.query != nil {
		a.Console.Progress("asking GitHub")
		return a.query.Run(ctx, a.record.CI, a.Console.Progress)
	}
	a.Console.Progress("reading the checkout")
	a.record.Subject = subject.Read(ctx, a.job.Place().Checkout, a.config.Roots)
	return a.job.Run(ctx, rerun.Watcher{Redactor: a.Redactor, Live: a.Console.Live, Progress: a.Console.Progress}, a.record)
}

// preview is all of a dry run that comes after the gates. Only an observe really runs.
func (a *attempt) preview(ctx context.Context) error {
	result := record.Because(record.DryRun, "both gates allow this; nothing was started or sent")
	if a.needsApproval() {
		result.Message += "; it would need approval"
		return errors.Join(a.checkProvider(), result)
	}
	if a.job == nil || a.held || !a.job.AsObserve() {
		return result
	}
	a.record.Command = a.job.Command()
	if err := a.intend(); err != nil {
		return err
	}
	observed := a.probe(ctx)
	for i := range a.record.Runs {
		a.record.Runs[i].Verdict = record.NotRun
	}
	a.record.Tests = nil
	switch {
	case observed.Reason == record.Interrupted:
		return observed
	case len(a.record.Runs) == 0:
		result.Message = "both gates allow this; it is an observe, but could not run here: " + observed.Message
	default:
		result.Message = "both gates allow this; it is an observe, so it ran, and proves nothing"
	}
	return result
}
