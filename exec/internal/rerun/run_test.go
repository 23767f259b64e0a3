package rerun

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/clearance"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/git/gitcmd"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// TestMain lets the test binary be its own supervisor.
func TestMain(m *testing.M) {
	if IsSupervisor() {
		os.Exit(Supervise())
	}
	os.Exit(m.Run())
}

// A trial is a Plan to create a file, and what it takes to clear it.
type trial struct {
	*testing.T
	config *config.Config
	dir    string
	plan   gate.Plan
}

func newTrial(t *testing.T) *trial {
	dir := t.TempDir()
	fornaxHome := home.Dir(t.TempDir())
	text := "experiment.allowed_side_effects = ['process_spawn']\nacquisition.allowed_roots = ['" + dir + "']\n" +
		"[acquisition_exec]\nsandbox = 'off'\nallowed_commands = ['touch']\n"
	require.NoError(t, os.WriteFile(fornaxHome.Config(), []byte(text), 0o600))
	require.NoError(t, fornaxHome.MakeState())
	c, err := config.Load(fornaxHome)
	require.NoError(t, err)

	tr := &trial{T: t, config: c, dir: dir}
	tr.plan = tr.planToTouch("ran")
	return tr
}

func (tr *trial) planToTouch(file string) gate.Plan {
	request := gate.Request{Probe: record.RerunTest, Argv: []string{"touch", file}, Dir: tr.dir}
	decision, err := gate.Admit(tr.config, gate.Host{Env: environ.Parse(os.Environ())}, request)
	require.NoError(tr, err)
	plan, err := decision.Admitted.Plan(gate.Facts{Trees: []gate.TreeFacts{{}}, MaxRuns: 1})
	require.NoError(tr, err)
	return plan
}

// clearance puts the intent to run a plan in the ledger.
func (tr *trial) clearance(plan gate.Plan) clearance.Pending {
	key, err := attest.SigningKey(tr.config.Home, "")
	require.NoError(tr, err)
	l, err := ledger.Create(tr.config.Home)
	require.NoError(tr, err)
	defer l.Close()
	receipt, err := l.Intend(&document.Record{ID: record.NewID(), StartedAt: time.Now(), Plan: plan.Digest()}, key)
	require.NoError(tr, err)
	return func() (clearance.Cleared, error) { return clearance.Clear(receipt, nil), nil }
}

func (tr *trial) spec(step int) RunSpec {
	return RunSpec{Launch: gate.LaunchID{Step: step}, Dirs: scratch.Dirs{Scratch: tr.TempDir()}}
}

func (tr *trial) run(plan gate.Plan, pending clearance.Pending, step int) (Outcome, error) {
	return NewRunner(plan, pending).Run(tr.Context(), tr.spec(step), Handlers{Output: io.Discard})
}

func (tr *trial) runsNothing(plan gate.Plan, pending clearance.Pending, step int, cause string) {
	tr.Helper()
	_, err := tr.run(plan, pending, step)
	assert.ErrorContains(tr, err, cause)
	assert.NoFileExists(tr, tr.dir+"/ran")
}

func TestAClearedPlanRuns(t *testing.T) {
	tr := newTrial(t)
	outcome, err := tr.run(tr.plan, tr.clearance(tr.plan), 0)
	require.NoError(t, err)
	defer outcome.Tree.Close()
	assert.Equal(t, new(0), outcome.Run.ExitCode)
	assert.Equal(t, tr.plan.Terms().Command.Program.SHA256, outcome.Program.SHA256)
	assert.FileExists(t, tr.dir+"/ran")
}

func TestNothingElseRuns(t *testing.T) {
	tr := newTrial(t)
	forged := func() (clearance.Cleared, error) { return clearance.Cleared{}, nil }
	tr.runsNothing(gate.Plan{}, forged, 0, "no such plan")
	tr.runsNothing(tr.plan, forged, 0, "not cleared")
	tr.runsNothing(tr.plan, tr.clearance(tr.planToTouch("other")), 0, "not cleared")
	tr.runsNothing(tr.plan, tr.clearance(tr.plan), 1, "no prepare step")
}

func TestAFailedClearanceRunsNothing(t *testing.T) {
	tr := newTrial(t)
	failure := func() (clearance.Cleared, error) { return clearance.Cleared{}, errors.New("the disk is full") }
	tr.runsNothing(tr.plan, failure, 0, "the disk is full")
}

// A supervisor that did not wait would reply with the command's outcome, however soon that was stopped.
func TestASupervisorWhoseSandboxStandsWaitsForTheClearance(t *testing.T) {
	tr := newTrial(t)
	env := withHome(tr.plan.Host().Env, tr.config.Home)
	child, err := spawnSupervisor(record.Process, false, env, streams{errors: io.Discard})
	require.NoError(t, err)
	defer child.end()
	asked := request{RunSpec: tr.spec(0), Tier: record.Process, Plan: requestFor(tr.plan)}
	require.NoError(t, child.instruct(tr.config.Home, asked))
	tree := child.awaitSandbox(gate.Launch{}, nil)
	require.NotNil(t, tree)

	child.control.send(stopByte)
	_, err = child.awaitOutcome(record.Process, 0, tree)
	assert.ErrorContains(t, err, "not cleared")
	assert.NoFileExists(t, tr.dir+"/ran")
}

func TestAnEditAfterTheDecisionStopsTheRun(t *testing.T) {
	tr := newTrial(t)
	wider := string(tr.config.Text) + "pass_env = ['SHELL']\n"
	require.NoError(t, os.WriteFile(tr.config.Home.Config(), []byte(wider), 0o600))
	tr.runsNothing(tr.plan, tr.clearance(tr.plan), 0, "changed after the gates had decided")
}

func TestAConfigThatIsNotOnDiskRunsNothing(t *testing.T) {
	tr := newTrial(t)
	tr.config.PassEnv = []string{"FORGED"}
	t.Setenv("FORGED", "1")
	forged := tr.planToTouch("ran")
	tr.runsNothing(forged, tr.clearance(forged), 0, "changed after the gates had decided")
}

func TestNoMoreRunsAreMadeThanThePlanSays(t *testing.T) {
	tr := newTrial(t)
	runner := NewRunner(tr.plan, tr.clearance(tr.plan))
	outcome, err := runner.Run(t.Context(), tr.spec(0), Handlers{Output: io.Discard})
	require.NoError(t, err)
	outcome.Tree.Close()
	require.NoError(t, os.Remove(tr.dir+"/ran"))
	_, err = runner.Run(t.Context(), tr.spec(0), Handlers{Output: io.Discard})
	assert.ErrorContains(t, err, "allows only 1 run")
	assert.NoFileExists(t, tr.dir+"/ran")
}

func TestGitStartsOnlyIfTheConfigOnDiskAllowsIt(t *testing.T) {
	tr := newTrial(t)
	allowed, err := gate.AllowGit(tr.config, environ.Parse(os.Environ()), tr.dir)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(tr.config.Home.Config(), nil, 0o600))
	_, err = NewGit(allowed, t.TempDir()).Start(t.Context(), gitcmd.Call{Command: gitcmd.Info, GitDir: t.TempDir()})
	assert.ErrorContains(t, err, "gate 1")
}

func TestGitStartsOnlyInATierThatTheConfigOnDiskAllows(t *testing.T) {
	tr := newTrial(t)
	allowed, err := gate.AllowGit(tr.config, environ.Parse(os.Environ()), tr.dir)
	require.NoError(t, err)
	stricter := strings.Replace(string(tr.config.Text), "'off'", "'required'", 1)
	require.NoError(t, os.WriteFile(tr.config.Home.Config(), []byte(stricter), 0o600))
	_, err = NewGit(allowed, t.TempDir()).Start(t.Context(), gitcmd.Call{Command: gitcmd.Info, GitDir: t.TempDir()})
	assert.ErrorContains(t, err, "does not allow the process tier")
}

func TestNothingStartsAfterAnInterrupt(t *testing.T) {
	tr := newTrial(t)
	ctx, interrupt := context.WithCancelCause(t.Context())
	clearedTooLate := func() (clearance.Cleared, error) {
		interrupt(errors.New("told to stop"))
		return tr.clearance(tr.plan)()
	}
	_, err := NewRunner(tr.plan, clearedTooLate).Run(ctx, tr.spec(0), Handlers{Output: io.Discard})
	assert.ErrorContains(t, err, "told to stop")
	assert.NoFileExists(t, tr.dir+"/ran")
}
