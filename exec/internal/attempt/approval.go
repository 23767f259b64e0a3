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
func (a *attempt) approve(ctx context.Context, decision decision) (*record.Approval, error) {
	err := a.consultInTime(ctx, decision)
	answer := &record.Approval{
		Provider:  a.config.Approval.Provider,
		Decision:  record.Deny,
		DecidedAt: time.Now().UTC(),
		Plan:      decision.digest(),
	}
	if err == nil {
		answer.Decision = record.Allow
	}
	return answer, err
}

func (a *attempt) consultInTime(ctx context.Context, decision decision) error {
	if err := a.checkProvider(); err != nil {
		return err
	}
	patience := time.Duration(a.config.Approval.Timeout)
	timely, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer within %s", patience))
	defer cancel()
	answer := a.consult(timely, decision)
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
func (a *attempt) consult(ctx context.Context, decision decision) error {
	pending := a.assemble(outcome{decision: decision})
	switch {
	case a.config.Approval.Provider == record.AutoProvider:
		return nil
	case a.config.Approval.Provider == record.CommandProvider:
		return a.askProgram(ctx, decision, pending)
	case decision.command == nil:
		return a.ask(ctx, "Approve "+pending.Summary())
	}
	var commands [][]string
	for _, step := range decision.command.Prepare {
		commands = append(commands, step.Argv)
	}
	commands = append(commands, decision.command.Argv)
	question := "Approve this run"
	if a.probe == record.Bisect {
		question = "Approve every run of this bisect"
	}
	question = commitLines(pending) + question
	return a.ask(ctx, commandQuestion(question, decision.place.Dir, commands...))
}

// commitLines tells the approver which code would run, by whole hashes.
func commitLines(pending *record.Record) string {
	subject := pending.Subject
	var lines string
	switch {
	case subject == nil || subject.Commit == "":
	case pending.Probe == record.Bisect:
		return fmt.Sprintf("on the commits from %s\nto %s\n", pending.Command.Base, subject.Commit)
	case subject.Source == record.FromCommit:
		lines = fmt.Sprintf("on the commit %s\n", subject.Commit)
	case subject.Dirty != nil && !*subject.Dirty:
		lines = fmt.Sprintf("on the working tree, which is the commit %s\n", subject.Commit)
	default:
		lines = fmt.Sprintf("on the working tree, which may differ from the commit %s\n", subject.Commit)
	}
	if base := pending.Command.Base; base != "" {
		lines += fmt.Sprintf("and on the base %s\n", base)
	}
	return lines
}

// An approvalRequest is what the command provider reads: the record's fields that are known so far.
type approvalRequest struct {
	ID         record.ID         `json:"id"`
	Probe      record.Probe      `json:"probe"`
	Summary    string            `json:"summary"`
	Invocation record.Invocation `json:"invocation"`
	Grant      *record.Grant     `json:"grant,omitempty"`
	Plan       record.Digest     `json:"plan,omitempty"`
	Command    *record.Command   `json:"command,omitempty"`
	Subject    *record.Subject   `json:"subject,omitempty"`
	CI         *record.CI        `json:"ci,omitempty"`
}

func (a *attempt) askProgram(ctx context.Context, decision decision, pending *record.Record) error {
	request, err := termtext.JSON(approvalRequest{
		ID:         pending.ID,
		Probe:      pending.Probe,
		Summary:    pending.Summary(),
		Invocation: pending.Invocation,
		Grant:      pending.Grant,
		Plan:       pending.Plan,
		Command:    pending.Command,
		Subject:    pending.Subject,
		CI:         pending.CI,
	})
	if err != nil {
		return err
	}
	a.Console.Progress("waiting for approval")
	output := a.redactor.Clip(0, 512)
	err = rerun.AskProgram(ctx, a.config, cmp.Or(decision.place, a.origin), append(request, '\n'), output)
	said, _ := output.Text()
	if err != nil && strings.TrimSpace(said) != "" {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(said))
	}
	return err
}

func commandQuestion(question, dir string, commands ...[]string) string {
	text := "In " + termtext.Word(dir) + ":\n"
	for _, argv := range commands {
		text += "  " + termtext.Command(argv) + "\n"
	}
	return text + question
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
