package acquire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

func (a *attempt) needsApproval() bool {
	return a.job != nil && a.job.NeedsApproval || slices.Contains(a.config.Approval.RequiredFor, a.record.Probe)
}

// checkProvider refuses if no approval could be had whatever anyone answered.
func (a *attempt) checkProvider() error {
	var err error
	switch a.config.Approval.Provider {
	case record.NoProvider:
		err = record.Because(record.PolicyRefused, "this needs approval, and no provider is configured").
			Try("add to the config:\n  [acquisition_exec.approval]\n  provider = \"terminal\"")
	case record.CommandProvider:
		if _, err = a.config.Policy.Check(policy.ProcessSpawn); err != nil {
			refusal := record.ResultOf(err)
			refusal.Message += ", which the approval command needs"
			err = refusal
		}
	}
	return err
}

// approve gets a timely yes, if one is needed and the attempt does not have it yet.
func (a *attempt) approve(ctx context.Context) error {
	if !a.needsApproval() || a.record.Approval != nil && a.record.Approval.Decision == record.Allow {
		return nil
	}
	settings := a.config.Approval
	err := a.checkProvider()
	if err == nil {
		patience := time.Duration(settings.Timeout)
		timely, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer within %s", patience))
		defer cancel()
		if err = a.consult(timely); timely.Err() != nil || err != nil {
			err = cmp.Or[error](context.Cause(ctx), record.Because(record.PolicyRefused, "the %s provider did not approve: %v", settings.Provider, cmp.Or(context.Cause(timely), err)))
		}
	}
	a.record.Approval = &record.Approval{Provider: settings.Provider, Decision: record.Allow, DecidedAt: time.Now().UTC()}
	if err != nil {
		a.record.Approval.Decision = record.Deny
	}
	return err
}

// consult returns nil for a yes.
func (a *attempt) consult(ctx context.Context) error {
	switch a.config.Approval.Provider {
	case record.AutoProvider:
		return nil
	case record.TerminalProvider:
		question := "Approve " + a.record.Summary()
		if a.job != nil {
			question = commandQuestion("Approve this run", a.job.Place().Dir, a.record.Command.Argv)
		}
		return a.ask(ctx, question)
	}
	permit, err := a.config.Policy.Check(policy.ProcessSpawn)
	if err != nil {
		return err
	}
	pending := a.record.Redacted(a.Redactor.Head)
	request, err := termtext.JSON(approvalRequest{pending.ID, pending.Probe, pending.Summary(), pending.Invocation, pending.Grant, pending.Command, pending.CI})
	if err != nil {
		return err
	}
	place := a.place
	if a.job != nil {
		place = a.job.Place()
	}
	a.Console.Progress("waiting for approval")
	output := a.Redactor.Clip(0, 512)
	if err := rerun.AskProgram(ctx, a.config, permit, place, append(request, '\n'), output); err != nil {
		said, _ := output.Text()
		return errors.New(strings.TrimSuffix(err.Error()+": "+strings.TrimSpace(said), ": "))
	}
	return nil
}

// An approvalRequest is what the command provider reads: the record's fields that are known so far.
type approvalRequest struct {
	ID         record.ID         `json:"id"`
	Probe      record.Probe      `json:"probe"`
	Summary    string            `json:"summary"`
	Invocation record.Invocation `json:"invocation"`
	Grant      *record.Grant     `json:"grant,omitempty"`
	Command    *record.Command   `json:"command,omitempty"`
	CI         *record.CI        `json:"ci,omitempty"`
}

func commandQuestion(lead, dir string, argv []string) string {
	return fmt.Sprintf("In %s:\n  %s\n%s", termtext.Word(dir), termtext.Command(argv), lead)
}

// ask returns nil for a yes from the terminal.
func (a *attempt) ask(ctx context.Context, question string) error {
	if a.Console.Ask == nil {
		return errors.New("there is no terminal to ask on, or CI or --non-interactive is set")
	}
	// A mask could hide the very words that make a command dangerous.
	if a.Redactor.String(question) != question {
		return errors.New("the command holds what looks like a secret, so it cannot be shown exactly")
	}
	yes, err := a.Console.Ask(ctx, question)
	if err == nil && !yes {
		err = errors.New("the answer was no")
	}
	return err
}
