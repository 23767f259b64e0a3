package attempt

import (
	"context"
	"errors"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/approvals"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// A judgedStep is a step of a sequence as the gates saw it before any step ran.
type judgedStep struct {
	probe    Probe
	attempt  *attempt
	decision decision
	approval *document.Approval
}

func (s judgedStep) summary() string {
	switch {
	case s.decision.command != nil:
		return termtext.Command(s.decision.command.Argv)
	case s.decision.ci != nil:
		return "ci " + s.decision.ci.Target()
	}
	return string(s.probe.Kind())
}

// approvalFor is the step's approval, unless an earlier step has since changed the plan that it was given for.
func (s judgedStep) approvalFor(now decision) *document.Approval {
	if s.approval == nil || s.approval.Plan != now.digest() {
		return nil
	}
	return s.approval
}

func (a *attempt) beginStep(probe Probe) (*attempt, error) {
	step, err := a.begin(probe.Kind())
	step.parent = a.id
	step.origin = a.origin
	return step, err
}

// judgeSteps takes every step through the gates. Beside an error, the last step returned is the
// refused one. It asks about a repository's commands only when nothing else stands in the way.
func (a *attempt) judgeSteps(ctx context.Context, listed program) ([]judgedStep, error) {
	mayAsk := a.Console.Ask != nil && !a.Invocation.DryRun && !listed.pure
	var steps []judgedStep
	var toAskAbout []int
	for i, probe := range listed.probes {
		step, err := a.judgeStep(ctx, probe, listed.pure)
		steps = append(steps, step)
		if _, approvable := errors.AsType[gate.Unapproved](err); approvable && mayAsk {
			toAskAbout = append(toAskAbout, i)
		} else if err != nil {
			return steps, err
		}
	}
	for _, i := range toAskAbout {
		step, err := a.judgeAsking(ctx, listed.probes[i])
		steps[i] = step
		if err != nil {
			return steps[:i+1], err
		}
	}
	return steps, nil
}

// judgeAsking asks about each command of a step that no grant covers: its own, and its prepare commands.
func (a *attempt) judgeAsking(ctx context.Context, probe Probe) (judgedStep, error) {
	for {
		step, err := a.judgeStep(ctx, probe, false)
		unapproved, approvable := errors.AsType[gate.Unapproved](err)
		if !approvable {
			return step, err
		}
		if err := a.remember(ctx, unapproved); err != nil {
			return step, err
		}
	}
}

func (a *attempt) judgeStep(ctx context.Context, probe Probe, pure bool) (judgedStep, error) {
	attempt, err := a.beginStep(probe)
	step := judgedStep{probe: probe, attempt: attempt, decision: undecided()}
	if err != nil {
		return step, err
	}
	step.decision, err = probe.decide(ctx, attempt, forRun)
	attempt.release() // at its turn the step is decided afresh
	attempt.Wait()
	switch {
	case err != nil:
		return step, err
	case pure && step.decision.changesState:
		step.decision.gates.ExecutorGrants = record.Deny
		return step, record.Because(record.PolicyRefused,
			"the sequence says pure = true, but no rule makes this command an observe")
	case step.decision.needsApproval:
		return step, attempt.checkProvider()
	}
	return step, nil
}

// refusedAtLast is the outcome of a sequence whose last step so far was refused.
func refusedAtLast(steps []judgedStep, err error) outcome {
	last := steps[len(steps)-1]
	result := inStep(record.ResultOf(err), len(steps)-1, last)
	result.Message += "; no step was run"
	return outcome{
		decision: decision{gates: last.decision.gates, command: last.decision.command},
		approval: last.approval,
		findings: resultOnly(result),
	}
}

// remember asks whether a checkout may run a command from now on, and stores a yes.
func (a *attempt) remember(ctx context.Context, unapproved gate.Unapproved) error {
	const question = "No grant covers this command of the repository. Allow it here from now on"
	approval := unapproved.Approval
	err := a.ask(ctx, commandsIn(approval.Checkout, unapproved.Argv)+question)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return record.Because(record.PolicyRefused, "`%s` was not approved: %v", termtext.Command(unapproved.Argv), err)
	}
	approval.Argv = unapproved.Argv // ask has refused one with a secret in it
	store := approvals.Store{Home: a.home}
	if err := store.Add(approval); err != nil {
		return record.Because(record.LedgerUnavailable, "the approval cannot be stored: %v", err)
	}
	return nil
}
