package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// checkProvider refuses if no approval could be had whatever anyone answered.
func (a *attempt) checkProvider() error {
	switch a.config.Approval.Provider {
	case record.NoProvider:
		return record.Because(record.PolicyRefused, "this needs approval, and no provider is configured").
			Try("add to the config:\n  [acquisition_exec.approval]\n  provider = \"terminal\"")
	case record.CommandProvider:
		if err := a.config.Policy.Allows(policy.ProcessSpawn); err != nil {
			refusal := record.ResultOf(err)
			refusal.Message += ", which the approval command needs"
			return refusal
		}
	}
	return nil
}

// approve returns the provider's answer, and a refusal unless that is a timely yes.
func (a *attempt) approve(ctx context.Context, decided decision) (*document.Approval, error) {
	err := a.consultInTime(ctx, decided)
	answer := &document.Approval{
		Provider:  a.config.Approval.Provider,
		Decision:  record.Deny,
		DecidedAt: time.Now().UTC(),
		Plan:      decided.digest(),
	}
	if err == nil {
		answer.Decision = record.Allow
	}
	return answer, err
}

func (a *attempt) consultInTime(ctx context.Context, decided decision) error {
	if err := a.checkProvider(); err != nil {
		return err
	}
	patience := time.Duration(a.config.Approval.Timeout)
	timely, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer within %s", patience))
	defer cancel()
	answer := a.consult(timely, decided)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := cmp.Or(context.Cause(timely), answer); err != nil {
		return record.Because(record.PolicyRefused,
			"the %s provider did not approve: %v", a.config.Approval.Provider, err)
	}
	return nil
}

// consult returns nil for a yes.
func (a *attempt) consult(ctx context.Context, decided decision) error {
	switch a.config.Approval.Provider {
	case record.AutoProvider:
		return nil
	case record.CommandProvider:
		return a.askProgram(ctx, decided)
	}
	return a.ask(ctx, prompt(decided, a.assemble(outcome{decision: decided})))
}

// An approvalRequest is what the command provider reads: the record's fields that are known so far.
type approvalRequest struct {
	ID         record.ID           `json:"id"`
	Probe      record.Probe        `json:"probe"`
	Summary    string              `json:"summary"`
	Invocation document.Invocation `json:"invocation"`
	plannedWork
	// Steps are those of a sequence.
	Steps []plannedWork `json:"steps,omitempty"`
}

type plannedWork struct {
	Grant   *record.Grant     `json:"grant,omitempty"`
	Plan    record.Digest     `json:"plan"`
	Command *document.Command `json:"command,omitempty"`
	Subject *record.Subject   `json:"subject,omitempty"`
	CI      *document.CI      `json:"ci,omitempty"`
}

// planned takes it from a record, which is redacted.
func planned(r *document.Record) plannedWork {
	return plannedWork{Grant: r.Grant, Plan: r.Plan, Command: r.Command, Subject: r.Subject, CI: r.CI}
}

func (a *attempt) askProgram(ctx context.Context, decided decision) error {
	pending := a.assemble(outcome{decision: decided})
	request := approvalRequest{
		ID:          pending.ID,
		Probe:       pending.Probe,
		Summary:     pending.Summary(),
		Invocation:  pending.Invocation,
		plannedWork: planned(pending),
	}
	for _, step := range decided.steps {
		request.Steps = append(request.Steps, planned(a.assemble(outcome{decision: step})))
	}
	text, err := termtext.JSON(request)
	if err != nil {
		return err
	}
	a.Console.Progress("waiting for approval")
	output := a.redactor.Clip(0, 512)
	err = rerun.AskProgram(ctx, a.config, cmp.Or(decided.place, a.origin), append(text, '\n'), output)
	said, _ := output.Text()
	if err != nil && strings.TrimSpace(said) != "" {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(said))
	}
	return err
}

// ask returns nil for a yes from the terminal.
func (a *attempt) ask(ctx context.Context, question string) error {
	if a.Console.Ask == nil {
		return errors.New("there is no terminal to ask on, or CI or --non-interactive is set")
	}
	// A mask could hide the very words that make a command dangerous.
	if a.redactor.String(question) != question {
		return errors.New("the command holds what looks like a secret, so it cannot be shown exactly")
	}
	yes, err := a.Console.Ask(ctx, question)
	if err != nil {
		return err
	}
	if !yes {
		return errors.New("the answer was no")
	}
	return nil
}
