package tests

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
)

// approveWith has a script approve every attempt. It runs in the Fornax home, after saving its request there.
func (w *world) approveWith(script string) {
	w.configure("approval = {provider = 'command', command = ['sh', '-c', %q], required_for = ['rerun_test']}\n%s",
		"cat > request; "+script, shellRule)
}

func (w *world) approvalRequest() *document.Record {
	request := &document.Record{}
	require.NoError(w, json.Unmarshal([]byte(w.read(w.fornax+"/request")), request))
	return request
}

const twoCommits = `git init -qb main; echo old > file; git add .; git commit -qm old
	echo new > file; git commit -qam new`

func TestTheApproverSeesTheCommitsThatThenRun(t *testing.T) {
	quick(t)
	w := parallelWorld(t)
	w.sh(twoCommits)
	old, head := w.shaOf("main~"), w.shaOf("main")
	w.env = append(w.env, "CHECKOUT="+w.dir)
	w.approveWith(`git -C "$CHECKOUT" commit -qm moved --allow-empty`)

	r := w.attempt(0, "", "rerun", "--at", "main", "--against", "main~", "--repeat", "2", "--", "sh", "-c", "cat file")
	asked := w.approvalRequest()
	assert.Equal(t, head, asked.Subject.Commit)
	assert.Equal(t, old, asked.Command.Base)
	assert.Equal(t, 52, asked.Command.MaxRuns, "six trees twice, and the runs that narrow, resume, confirm and check")
	assert.NotEqual(t, head, w.shaOf("main"))
	assert.Equal(t, head, r.Subject.Commit)
	assert.Equal(t, old, r.Comparison.Base)

	assert.NotEmpty(t, r.Plan)
	assert.Equal(t, r.Plan, asked.Plan)
	assert.Equal(t, r.Plan, r.Approval.Plan)
	intent, _, _ := strings.Cut(w.sh(`fornax-acquire-exec log export | grep '"intent"'`), "\n")
	assert.Contains(t, intent, r.Plan)
	assert.Contains(t, intent, head)
}

func TestATerminalShowsTheCommits(t *testing.T) {
	w := parallelWorld(t)
	w.sh(twoCommits + "; touch untracked")
	w.configure("approval = {provider = 'terminal', required_for = ['rerun_test']}\n" + shellRule + "network = true")
	for _, words := range [][]string{{"rerun", "--against", "main~"}, {"bisect", "--good", "main~"}} {
		rest := []string{"--carry", "untracked", "--", "sh", "-c", "true"}
		asked := w.terminal(slices.Concat([]string{"--json"}, words, rest)...)
		asked.answer("n\n").record(5, record.PolicyRefused)
		assert.Contains(t, asked.text(), w.shaOf("main"))
		assert.Contains(t, asked.text(), w.shaOf("main~"))
		assert.Regexp(t, `(?s)working tree: untracked.*up to \d+ times, with the whole network`, asked.text())
	}
}

func TestAnIgnoredFileThatAppearsDuringTheApprovalIsAChange(t *testing.T) {
	w := parallelWorld(t)
	w.withGit("echo settings.py > .gitignore; save")
	w.env = append(w.env, "CHECKOUT="+w.dir)
	w.approveWith(`touch "$CHECKOUT/settings.py"`)
	w.attempt(3, record.TreeChanged, "rerun", "--", "sh", "-c", "true")
}

func TestAWorkingTreeThatChangesDuringItsApprovalIsNotRun(t *testing.T) {
	w := parallelWorld(t)
	w.sh(twoCommits)
	w.env = append(w.env, "CHECKOUT="+w.dir)
	for _, change := range []string{"git checkout -q main~", "echo edited > file"} {
		w.approveWith(`cd "$CHECKOUT"; ` + change)
		r := w.attempt(3, record.TreeChanged, "rerun", "--", "sh", "-c", "true")
		assert.Empty(t, r.Runs)
	}
}

// approveSequence is approveWith for a sequence of two steps, of which the first can write to the checkout.
func (w *world) approveSequence(script, firstStep string) {
	w.write(".fornax-exec.toml", fmt.Sprintf("commands = [['sh', '-c', %q], ['sh', '-c', 'true']]", firstStep))
	w.sh(twoCommits)
	w.env = append(w.env, "CHECKOUT="+w.dir)
	w.configure("approval = {provider = 'command', command = ['sh', '-c', %q], required_for = ['sequence']}\n"+
		"%swrite_tree = true", "cat >> request; "+script, shellRule)
}

func TestASequencesApprovalNamesItsStepsPlans(t *testing.T) {
	w := parallelWorld(t)
	w.approveSequence("true", "touch generated")
	r := w.attempt(0, "", "rerun", "--from-repo")
	asked := w.approvalRequest() // there is only one
	assert.NotEmpty(t, r.Plan)
	assert.Equal(t, r.Plan, r.Approval.Plan)
	require.Len(t, asked.Steps, 2)
	for i, step := range asked.Steps {
		assert.Equal(t, r.Steps[i].Plan, step.Plan)
		assert.Equal(t, w.shaOf("main"), step.Subject.Commit)
	}
}

func TestAStepWhosePlanHasChangedSinceItsSequenceWasApprovedIsAskedAbout(t *testing.T) {
	w := parallelWorld(t)
	w.approveSequence("test $(wc -l < request) = 1", "git checkout -q main~")
	r := w.attempt(5, record.PolicyRefused, "rerun", "--from-repo")
	assert.Equal(t, record.Deny, r.Steps[1].Approval.Decision)
	assert.Empty(t, r.Steps[1].Runs)
}

func TestASequenceWhoseTreeChangesDuringItsApprovalIsNotRun(t *testing.T) {
	w := parallelWorld(t)
	w.approveSequence(`echo edited > "$CHECKOUT/file"`, "true")
	assert.Empty(t, w.attempt(3, record.TreeChanged, "rerun", "--from-repo").Steps)
}

func TestADryRunNamesItsCommitAndOnlyTheStepsThatWouldRun(t *testing.T) {
	quick(t)
	w := parallelWorld(t)
	w.sh(twoCommits + "; touch untracked")
	step := func(word, when string) string {
		return "[[acquisition_exec.rule.prepare]]\nargv = ['echo', '" + word + "']\nwhen = ['" + when + "']\n"
	}
	w.configure("%s", shellRule+step("always", "file")+step("here", "untracked")+step("never", "absent"))
	skipped := func(r *document.Record) (steps []bool) {
		for _, step := range r.Command.Prepare {
			steps = append(steps, step.Skipped)
		}
		return steps
	}

	here := w.attempt(0, record.DryRun, "rerun", "--dry-run", "--", "sh", "-c", "true")
	assert.Equal(t, w.shaOf("main"), here.Subject.Commit)
	assert.Equal(t, new(true), here.Subject.Dirty)
	assert.Equal(t, []bool{false, false, true}, skipped(here))

	at := w.attempt(0, record.DryRun, "rerun", "--dry-run", "--at", "main~", "--", "sh", "-c", "true")
	assert.Equal(t, w.shaOf("main~"), at.Subject.Commit)
	assert.Equal(t, []bool{false, true, true}, skipped(at))
}

func TestEachCommitOfABisectGetsItsOwnSteps(t *testing.T) {
	w := parallelWorld(t)
	w.sh(`git init -qb main; git commit -qm 0 --allow-empty; git commit -qm 1 --allow-empty
		touch manifest; git add .; git commit -qm 2; git rm -q manifest; touch later; git add .; git commit -qm 3`)
	w.configure(shellRule + "[[acquisition_exec.rule.prepare]]\nargv = ['touch', 'later']\nwhen = ['manifest']")
	r := w.attempt(1, record.CulpritFound, "bisect", "--good", "main~3", "--", "sh", "-c", "test ! -e later")
	assert.Equal(t, w.shaOf("main~"), r.Bisect.Culprit)
}

func TestTheRecordNamesEveryVariableThatWeSet(t *testing.T) {
	everyTier(t, func(w *world) {
		w.write("show", "#!/bin/sh\n: ${NODE_OPTIONS:=own}; tr '\\0' '\\n' < /proc/$$/environ")
		w.addToConfig("[[acquisition_exec.rule]]\nreason = 'test'\nargv = ['./show']")
		r := w.attempt(0, "", "rerun", "--", "./show")
		ours := environ.Parse(w.env)
		var set []string
		for name, value := range environ.Parse(strings.Split(strings.TrimSpace(string(r.Runs[0].Output)), "\n")) {
			if ours[name] != value {
				set = append(set, name)
			}
		}
		assert.ElementsMatch(w, set, r.Command.AddedEnv)
		assert.Contains(w, set, "PYTHONPATH")
		assert.NotContains(w, set, "NODE_OPTIONS", "the script has a default for it")

		preview := w.attempt(0, record.DryRun, "rerun", "--dry-run", "--", "./show")
		assert.Subset(w, r.Command.AddedEnv, preview.Command.AddedEnv)
		assert.Contains(w, preview.Command.AddedEnv, "PYTHONPATH")
	})
}

func TestAQueryHasAPlanToo(t *testing.T) {
	quick(t)
	w := parallelWorld(t)
	w.github(gh.State{Runs: gh.Green(1)}, "")
	w.addToConfig("approval = {provider = 'command', command = ['sh', '-c', 'cat > request'], " +
		"required_for = ['query_ci_status']}")
	r := w.attempt(0, "", "ci", "--commit", gh.SHA)
	assert.NotEmpty(t, r.Plan)
	assert.Equal(t, r.Plan, r.Approval.Plan)
	assert.Equal(t, r.Plan, w.approvalRequest().Plan)
	assert.NotEqual(t, r.Plan, w.attempt(0, record.DryRun, "ci", "--dry-run", "--commit", gh.SHA[:7]).Plan)
}

func TestAScratchSpaceWhoseNameNeedsQuotingIsPassedOver(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	awkward := w.top + `/it's "$odd"`
	w.write(awkward+"/.keep", "")
	w.env = append(w.env, "TMPDIR="+awkward)
	assert.NotContains(t, w.passes(`echo "$PYTHONPATH"`).Output, "odd")
}
