package attempt

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/clearance"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/redact"
)

func TestASequenceEndsWithItsWorstStep(t *testing.T) {
	for _, c := range []struct {
		steps   int
		done    []record.Reason
		want    record.Reason
		message string
	}{
		{2, []record.Reason{record.Passed, record.Passed}, record.Passed, "2 steps passed"},
		{2, []record.Reason{record.DryRun, record.DryRun}, record.DryRun, "allow 2 steps"},
		{3, []record.Reason{record.Timeout, record.TestsFailed, record.Passed}, record.TestsFailed, "step 2"},
		{2, []record.Reason{record.Passed, record.Pending}, record.Pending, "step 2"},
		{2, []record.Reason{record.DryRun, record.Interrupted}, record.Interrupted, "step 2"},
		{2, []record.Reason{record.Passed}, record.LedgerUnavailable, "the rest did not run"},
	} {
		steps := make([]judgedStep, c.steps)
		for i := range steps {
			steps[i].probe = Query{}
		}
		var done []*document.Record
		for _, reason := range c.done {
			step := &document.Record{}
			step.Conclude(record.Result{Reason: reason})
			done = append(done, step)
		}
		result := overall(context.Background(), steps, done)
		assert.Equal(t, c.want, result.Reason, c.done)
		assert.Contains(t, result.Message, c.message)
	}
}

func TestAnObserveInADryRunProvesNothing(t *testing.T) {
	preview := unproven(outcome{findings: findings{Findings: question.Findings{
		Result: record.Result{Reason: record.Passed},
		Basis:  record.BasisTests,
		Runs:   []record.Run{{Verdict: record.Pass}},
		Tests:  &record.Tests{},
	}}}).findings
	assert.Equal(t, record.DryRun, preview.Result.Reason)
	assert.Equal(t, record.NotRun, preview.Runs[0].Verdict)
	assert.Nil(t, preview.Tests)
	assert.Empty(t, preview.Basis)
}

func TestAnApprovalCoversOnlyWhatWasAsked(t *testing.T) {
	step := judgedStep{approval: &document.Approval{Decision: record.Allow, Plan: "asked"}}
	assert.Same(t, step.approval, step.approvalFor(decision{plan: passingPlan("asked")}))
	assert.Nil(t, step.approvalFor(decision{plan: passingPlan("another")}))
}

// A passingPlan is its own digest.
type passingPlan record.Digest

func (p passingPlan) Digest() record.Digest       { return record.Digest(p) }
func (passingPlan) NeedsApproval() bool           { return false }
func (passingPlan) confirm(context.Context) error { return nil }

func (passingPlan) carryOut(context.Context, *attempt, clearance.Pending) findings {
	return resultOnly(record.Result{Reason: record.Passed})
}

// answering is an attempt whose terminal says yes, once wait has returned.
func answering(wait func(context.Context)) *attempt {
	ask := func(ctx context.Context, _ string) (bool, error) {
		wait(ctx)
		return true, nil
	}
	a := &attempt{
		Executor: &Executor{Console: Console{Ask: ask}},
		config:   &config.Config{},
		redactor: redact.New([]string{"API_TOKEN=made-up-secret"}),
	}
	a.config.Approval = config.Approval{Provider: record.TerminalProvider, Timeout: grants.Duration(time.Hour)}
	return a
}

func TestACommandWithASecretIsNotAskedAbout(t *testing.T) {
	a := answering(func(context.Context) {})
	_, err := a.approve(t.Context(), decision{command: &document.Command{Argv: []string{"check"}}})
	require.NoError(t, err)
	command := &document.Command{Argv: []string{"check", "made-up-secret"}}
	answer, err := a.approve(t.Context(), decision{command: command})
	require.ErrorContains(t, err, "looks like a secret")
	assert.Equal(t, record.Deny, answer.Decision)
}

func TestALateYesIsANo(t *testing.T) {
	a := answering(func(ctx context.Context) { <-ctx.Done() })
	a.config.Approval.Timeout = grants.Duration(time.Millisecond)
	answer, err := a.approve(t.Context(), decision{command: &document.Command{Argv: []string{"check"}}})
	require.ErrorContains(t, err, "no answer within")
	assert.Equal(t, record.Deny, answer.Decision)
}

// A notedProbe passes, and notes how it was judged.
type notedProbe struct {
	Query
	asDryRun *[]bool
}

func (p notedProbe) decide(_ context.Context, _ *attempt, purpose purpose) (decision, error) {
	*p.asDryRun = append(*p.asDryRun, purpose == forPreview)
	return decision{plan: passingPlan("")}, nil
}

func twoSteps(t *testing.T, home string) (sequence *attempt, steps []judgedStep, asDryRun *[]bool) {
	t.Setenv("FORNAX_HOME", home)
	e := &Executor{Redactor: redact.New(nil), Console: Console{Heading: func(string) {}}}
	sequence, err := e.begin(record.Sequence)
	require.NoError(t, err)
	asDryRun = new([]bool)
	step := judgedStep{probe: notedProbe{asDryRun: asDryRun}}
	return sequence, []judgedStep{step, step}, asDryRun
}

func TestNoStepFollowsOneThatWasNotRecorded(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.WriteFile(home+"/acquire-exec", nil, 0o600))
	sequence, steps, _ := twoSteps(t, home)
	found := sequence.runSteps(t.Context(), steps)
	assert.Equal(t, record.LedgerUnavailable, found.Result.Reason)
	assert.Len(t, found.steps, 1)
}

func TestNoObserveRunsInThePreviewOfASequenceThatNeedsApproval(t *testing.T) {
	sequence, steps, asDryRun := twoSteps(t, t.TempDir())
	sequence.Invocation.DryRun = true
	sequence.runStep(t.Context(), steps[0])
	sequence.config.Approval.RequiredFor = []record.Probe{record.Sequence}
	sequence.runStep(t.Context(), steps[1])
	assert.Equal(t, []bool{true, false}, *asDryRun)
}

func earlierRun(argv ...string) *document.Record {
	return &document.Record{
		Command: &document.Command{Argv: argv, Cwd: "/srv/api"},
		Tests: &record.Tests{
			Counts: record.Counts{Passed: 1, Failed: 1, Flaky: 1},
			Cases: []record.Case{
				{Name: "broken", Status: record.CaseFailed},
				{Name: "unsteady", Status: record.CaseFlaky},
				{Name: "sound", Status: record.CasePassed},
			},
		},
	}
}

func TestNarrowingToFailures(t *testing.T) {
	request, err := narrowToFailures(gate.Request{}, earlierRun("go", "test"))
	require.NoError(t, err)
	assert.Equal(t, []string{"go", "test"}, request.Argv)
	assert.Equal(t, "/srv/api", request.Dir)
	require.Len(t, request.Only, 2)
	assert.EqualValues(t, "unsteady", request.Only[1].Name)

	typed := gate.Request{Argv: []string{"make"}, Dir: "."}
	request, err = narrowToFailures(typed, earlierRun("go", redact.Mask))
	require.NoError(t, err)
	assert.Equal(t, typed.Argv, request.Argv)
	assert.Equal(t, typed.Dir, request.Dir)
}

func TestNarrowingNeverLeavesAFailureOut(t *testing.T) {
	truncated := earlierRun("go", "test")
	truncated.Tests.Failed = 5000
	green := earlierRun("go", "test")
	green.Tests = &record.Tests{}
	for cause, earlier := range map[string]*document.Record{
		"names only 2 of":     truncated,
		"no test failed":      green,
		"no results of tests": {},
		"held a secret":       earlierRun("go", redact.Mask),
	} {
		_, err := narrowToFailures(gate.Request{}, earlier)
		assert.ErrorContains(t, err, cause)
	}
}
