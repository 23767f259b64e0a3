package acquire

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/internal/approvals"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/repofile"
	"fornax-acquire-exec/internal/roots"
	"fornax-acquire-exec/internal/termtext"
)

// A Sequence asks for several probes that a repository's file lists.
type Sequence struct {
	Dir string
	// Name is the sequence's, or empty for the file's commands. Only a named one stops at a step that does not pass.
	Name string
	// Steps checks the whole file and returns the requests.
	Steps func(*repofile.File, roots.Place) ([]Request, error)
}

// RunSequence runs all the steps or, if any is refused, none. Each is an attempt of its own.
func (e *Executor) RunSequence(ctx context.Context, s Sequence) *record.Record {
	a, err := e.begin(record.Sequence)
	if a.record.Sequence = s.Name; err == nil {
		err = a.sequence(ctx, s)
	}
	a.conclude(err)
	return a.finish()
}

func (a *attempt) sequence(ctx context.Context, s Sequence) error {
	requests, pure, err := a.readSteps(s)
	if err != nil {
		return err
	}
	steps, err := a.judgeSteps(ctx, requests, pure)
	if err != nil {
		return err
	}
	if !a.Invocation.DryRun {
		if err := a.approveSteps(ctx, steps); err != nil {
			return err
		}
	} else if a.needsApproval() {
		if err := a.checkProvider(); err != nil {
			return err
		}
	}
	worst, at := record.Result{Reason: record.Passed}, 0
	for i, request := range requests {
		step, err := a.step(request)
		if step.record.Approval = steps[i].record.Approval; err == nil {
			a.Console.Heading(fmt.Sprintf("step %d of %d: %s", i+1, len(requests), steps[i].record.Summary()))
			step.held = a.needsApproval()
			err = step.perform(ctx, request)
		}
		step.conclude(err)
		done := step.finish()
		a.record.Steps = append(a.record.Steps, done)
		if done.Verdict.Worse(worst.Verdict()) || worst.Reason == record.DryRun && done.Reason != record.DryRun {
			worst, at = done.Result(), i
		}
		if !done.Recorded || ctx.Err() != nil || s.Name != "" && done.ExitCode() != record.ExitOK {
			break
		}
	}
	switch ran := len(a.record.Steps); {
	case worst.Reason.Meaning().Exit != record.ExitOK:
		return inStep(worst, at, steps)
	case ran < len(requests):
		return cmp.Or[error](context.Cause(ctx), record.Because(record.LedgerUnavailable, "step %d could not be recorded, so the rest did not run", ran))
	case worst.Reason == record.DryRun:
		return record.Because(record.DryRun, "both gates allow %s", record.Plural(ran, "step"))
	default:
		return record.Because(record.Passed, "%s passed", record.Plural(ran, "step"))
	}
}

func inStep(result record.Result, i int, steps []*attempt) record.Result {
	about := string(steps[i].record.Probe)
	if r := steps[i].record; r.Command != nil || r.CI != nil {
		about = r.Summary()
	}
	result.Message = fmt.Sprintf("step %d (%s): %s", i+1, about, result.Message)
	return result
}

func (a *attempt) readSteps(s Sequence) (requests []Request, pure bool, err error) {
	if s.Name == "" {
		if _, err := a.gate1(policy.ProcessSpawn); err != nil {
			return nil, false, err
		}
	}
	if a.place, err = a.config.Locate(s.Dir); err != nil {
		if record.ResultOf(err).Reason != record.ConfigUnsafe {
			a.record.Gates.ExecutorGrants = record.Deny
		}
		return nil, false, err
	}
	file, err := repofile.Load(a.place)
	if err != nil {
		return nil, false, err
	}
	if requests, err = s.Steps(file, a.place); err != nil {
		return nil, false, repofile.Invalid(a.place, err)
	}
	for i := range requests {
		requests[i].Rerun.RepoDir, requests[i].Rerun.TrustFlag = a.place.Dir, a.Invocation.TrustRepoConfig
	}
	if s.Name == "" {
		a.record.Suggestions = file.Suggestions
	}
	return requests, s.Name != "" && file.Sequences[s.Name].Pure, nil
}

func (a *attempt) step(r Request) (*attempt, error) {
	step, err := a.begin(r.Probe)
	step.record.Parent, step.place = a.record.ID, a.place
	return step, err
}

// judgeSteps takes every step through the gates. It asks about a repository's commands only when
// nothing else stands in the way.
func (a *attempt) judgeSteps(ctx context.Context, requests []Request, pure bool) ([]*attempt, error) {
	steps := make([]*attempt, len(requests))
	mayAsk := a.Console.Ask != nil && !a.Invocation.DryRun && !pure
	for _, asking := range []bool{false, true} {
		for i, request := range requests {
			if asking && (steps[i].job != nil || steps[i].query != nil) {
				continue
			}
			err := a.judgeStep(&steps[i], request, pure)
			if unapproved, ok := errors.AsType[rerun.Unapproved](err); ok && mayAsk {
				if !asking {
					continue
				}
				if err = a.remember(ctx, request.Rerun.Argv, unapproved.Approval); err == nil {
					err = a.judgeStep(&steps[i], request, pure)
				}
			}
			if a.record.Gates = steps[i].record.Gates; err != nil {
				return nil, a.refuseStep(err, i, steps)
			}
		}
	}
	return steps, nil
}

func (a *attempt) judgeStep(step **attempt, r Request, pure bool) (err error) {
	if *step, err = a.step(r); err != nil {
		return err
	}
	s := *step
	if err := s.judge(r); err != nil {
		return err
	}
	if pure && s.job != nil && s.record.Command.Observe == "" {
		s.record.Gates.ExecutorGrants = record.Deny
		return record.Because(record.PolicyRefused, "the sequence says pure = true, but no rule makes this command an observe")
	}
	if s.needsApproval() {
		return s.checkProvider()
	}
	return nil
}

func (a *attempt) refuseStep(err error, i int, steps []*attempt) error {
	result := inStep(record.ResultOf(err), i, steps)
	result.Message += "; no step was run"
	a.record.Command, a.record.Approval = steps[i].record.Command, steps[i].record.Approval
	return result
}

// remember asks whether a checkout may run a command from now on, and stores a yes.
func (a *attempt) remember(ctx context.Context, argv []string, approval approvals.Approval) error {
	question := commandQuestion("No grant covers this command of the repository. Allow it here from now on", approval.Checkout, argv)
	if err := a.ask(ctx, question); err != nil {
		return cmp.Or[error](context.Cause(ctx), record.Because(record.PolicyRefused, "`%s` was not approved: %v", termtext.Command(argv), err))
	}
	approval.Argv = argv // ask has refused one with a secret in it
	if err := errors.Join(a.home.MakeState(), approvals.Store{Home: a.home}.Add(approval)); err != nil {
		return record.Because(record.LedgerUnavailable, "the approval cannot be stored: %v", err)
	}
	return nil
}

// approveSteps gets every approval before the first step, so that a no leaves nothing half done.
func (a *attempt) approveSteps(ctx context.Context, steps []*attempt) error {
	if err := a.intend(); err != nil {
		return err
	}
	if err := a.approve(ctx); err != nil {
		return err
	}
	for i, step := range steps {
		if err := step.approve(ctx); err != nil {
			return a.refuseStep(err, i, steps)
		}
	}
	return nil
}
