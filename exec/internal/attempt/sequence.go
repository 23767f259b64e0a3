package attempt

import (
	"context"
	"fmt"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/gate/repofile"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A Sequence asks for several probes that a repository's file lists.
type Sequence struct {
	Dir string
	// Name is the sequence's, or empty for the file's commands. Only a named one stops at a step that
	// does not pass.
	Name string
	// Typed has the flags that the operator gives to each of the file's commands.
	Typed Rerun
	Parse StepParser
}

// A program is the probes that a file lists for a Sequence.
type program struct {
	probes []Probe
	// pure is the file's word that none of them changes anything.
	pure        bool
	suggestions []string
}

// RunSequence runs all the steps or, if any is refused, none. Each is an attempt of its own.
func (e *Executor) RunSequence(ctx context.Context, s Sequence) *document.Record {
	a, err := e.begin(record.Sequence)
	a.sequence = s.Name
	if err != nil {
		return a.finish(stopped(undecided(), err))
	}
	place, gates, err := a.locateFile(s)
	if err != nil {
		return a.finish(stopped(decision{gates: gates}, err))
	}
	a.origin = place
	listed, err := a.readProgram(s)
	if err != nil {
		return a.finish(stopped(decision{gates: gates}, err))
	}
	outcome := a.performProgram(ctx, listed)
	outcome.findings.suggestions = listed.suggestions
	return a.finish(outcome)
}

// locateFile also returns what the gates have said by then.
func (a *attempt) locateFile(s Sequence) (fspath.Place, record.Gates, error) {
	gates := record.NotAsked()
	if s.Name == "" {
		if err := gate.AllowHost(a.config, policy.ProcessSpawn, nil); err != nil {
			return fspath.Place{}, record.HostDenied(), err
		}
		gates.HostPolicy = record.Allow
	}
	place, err := a.config.Locate(s.Dir)
	if record.IsRefusal(err) {
		gates.ExecutorGrants = record.Deny
	}
	return place, gates, err
}

func (a *attempt) readProgram(s Sequence) (program, error) {
	file, err := repofile.Load(a.origin)
	if err != nil {
		return program{}, err
	}
	sequences, err := ParseSequences(file, a.origin, a.Invocation.TrustRepoConfig, s.Parse)
	if err != nil {
		return program{}, repofile.Invalid(a.origin, err)
	}
	switch {
	case s.Name != "" && sequences[s.Name] == nil:
		return program{}, repofile.Invalid(a.origin,
			fmt.Errorf("there is no sequence %q; it has %q", s.Name, file.Names()))
	case s.Name != "":
		return program{probes: sequences[s.Name], pure: file.Sequences[s.Name].Pure}, nil
	case len(file.Commands) == 0:
		return program{}, repofile.Invalid(a.origin,
			fmt.Errorf("it has no commands; its sequences, for `run`, are %q", file.Names()))
	}
	listed := program{suggestions: file.Suggestions}
	from := origin{Place: a.origin, trustFlag: a.Invocation.TrustRepoConfig}
	for _, argv := range file.Commands {
		listed.probes = append(listed.probes, s.Typed.from(from, from.Dir, argv))
	}
	return listed, nil
}

func (a *attempt) performProgram(ctx context.Context, listed program) outcome {
	steps, err := a.judgeSteps(ctx, listed)
	if err != nil {
		return refusedAtLast(steps, err)
	}
	whole := decision{gates: record.BothAllowed(), needsApproval: a.config.Approval.Covers(record.Sequence)}
	for _, step := range steps {
		whole.steps = append(whole.steps, step.decision)
	}
	if a.Invocation.DryRun {
		if whole.needsApproval {
			if err := a.checkProvider(); err != nil {
				return stopped(whole, err)
			}
		}
		return outcome{decision: whole, findings: a.runSteps(ctx, steps)}
	}

	if _, err := a.intend(outcome{decision: whole})(); err != nil {
		return stopped(whole, err)
	}
	// Every approval is got before the first step, so that a no leaves nothing half done.
	var approval *document.Approval
	if whole.needsApproval {
		approval, err = a.approve(ctx, whole)
		if err != nil {
			return outcome{decision: whole, approval: approval, findings: failedWith(err)}
		}
	}
	for i, step := range steps {
		if !step.decision.needsApproval {
			continue
		}
		steps[i].approval, err = step.attempt.approve(ctx, step.decision)
		if err != nil {
			return refusedAtLast(steps[:i+1], err)
		}
	}
	for i, step := range steps {
		if !whole.needsApproval && !step.decision.needsApproval {
			continue
		}
		if err := step.decision.plan.confirm(ctx); err != nil {
			return refusedAtLast(steps[:i+1], err)
		}
	}
	return outcome{decision: whole, approval: approval, findings: a.runSteps(ctx, steps)}
}

// runSteps takes each step down the whole path, at its turn, and gives the worst of their results.
func (a *attempt) runSteps(ctx context.Context, steps []judgedStep) findings {
	var done []*document.Record
	for i, step := range steps {
		a.Console.Heading(fmt.Sprintf("step %d of %d: %s", i+1, len(steps), step.summary()))
		r := a.runStep(ctx, step)
		done = append(done, r)
		failedNamed := a.sequence != "" && r.ExitCode() != record.ExitOK
		if failedNamed || !r.Recorded || ctx.Err() != nil {
			break
		}
	}
	found := resultOnly(overall(ctx, steps, done))
	found.steps = done
	return found
}

func (a *attempt) runStep(ctx context.Context, judged judgedStep) *document.Record {
	step, err := a.beginStep(judged.probe)
	if err != nil {
		return step.finish(stopped(undecided(), err))
	}
	if a.Invocation.DryRun {
		purpose := forPreview
		if a.config.Approval.Covers(record.Sequence) {
			purpose = forRun // so not even an observe runs
		}
		return step.finish(step.preview(ctx, judged.probe, purpose))
	}
	decided, err := judged.probe.decide(ctx, step, forRun)
	if err != nil {
		return step.finish(stopped(decided, err))
	}
	if a.config.Approval.Covers(record.Sequence) && decided.digest() != judged.decision.digest() {
		decided.needsApproval = true // the sequence was approved with another plan for this step
	}
	return step.finish(step.carryOut(ctx, decided, judged.approvalFor(decided)))
}

func overall(ctx context.Context, steps []judgedStep, done []*document.Record) record.Result {
	worst := 0
	for i, r := range done {
		outweighsPreview := done[worst].Reason == record.DryRun && r.Reason != record.DryRun
		if r.Verdict.Worse(done[worst].Verdict) || outweighsPreview {
			worst = i
		}
	}
	result := done[worst].Result()
	unfinished := len(done) < len(steps)
	switch {
	case result.Reason.Meaning().Exit != record.ExitOK:
		return inStep(result, worst, steps[worst])
	case unfinished && ctx.Err() != nil:
		return record.ResultOf(context.Cause(ctx))
	case unfinished:
		return record.Because(record.LedgerUnavailable,
			"step %d could not be recorded, so the rest did not run", len(done))
	case result.Reason == record.DryRun:
		return record.Because(record.DryRun, "both gates allow %s", record.Plural(len(done), "step"))
	}
	return record.Because(record.Passed, "%s passed", record.Plural(len(done), "step"))
}

func inStep(result record.Result, index int, step judgedStep) record.Result {
	result.Message = fmt.Sprintf("step %d (%s): %s", index+1, step.summary(), result.Message)
	return result
}
