package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// addToConfig appends to the last table of the config.
func (w *world) addToConfig(text string) {
	path := w.fornax + "/config.toml"
	w.write(path, w.read(path)+text+"\n")
}

// The approval command runs between the executor's decision and the supervisor's.
func TestAnEditBetweenTheTwoDecisionsRunsNothing(t *testing.T) {
	w := parallelWorld(t)
	w.configure("approval = {provider = 'command', command = ['sh', '-c', 'echo write_tree = true >> config.toml']}\n" +
		shellRule + "approval = true")
	r := w.attempt(5, record.PolicyRefused, "rerun", "--", "sh", "-c", "touch ran")
	assert.Contains(t, r.Message, "changed after the gates had decided")
	assert.Empty(t, r.Runs)
	assert.NoFileExists(t, w.dir+"/ran")
}

func TestARuleSetsVariablesAndTheirSecretsAreMasked(t *testing.T) {
	everyTier(t, func(w *world) {
		w.addToConfig("env = {MODE = 'a b', DB_PASSWORD = 'made-up-s3cret-value'}")
		r := w.attempt(0, "", "rerun", "--", "sh", "-c", `echo "$MODE $DB_PASSWORD"`)
		assert.EqualValues(w, "a b [REDACTED]\n", r.Runs[0].Output)
		assert.Equal(w, []string{"DB_PASSWORD", "MODE"}, r.Command.Env)
	})
}

func TestAPrepareStepMaySupplyTheProgram(t *testing.T) {
	everyTier(t, func(w *world) {
		const script = "#!/bin/sh\necho built\n"
		w.write("source", script)
		w.addToConfig("[[acquisition_exec.rule]]\nreason = 'test'\nargv = ['made-here']\npath = ['out']\n" +
			"[[acquisition_exec.rule.prepare]]\nargv = ['install', '-D', 'source', 'out/made-here']")
		preview := w.attempt(0, record.DryRun, "rerun", "--dry-run", "--", "made-here")
		assert.Nil(w, preview.Command.Program)
		assert.Equal(w, "install", preview.Command.Prepare[0].Argv[0])

		r := w.attempt(0, "", "rerun", "--", "made-here")
		assert.EqualValues(w, "built\n", r.Runs[0].Output)
		want := &record.Program{Path: w.dir + "/out/made-here", SHA256: record.Sum([]byte(script))}
		assert.Equal(w, want, r.Command.Program)
	})
}

func TestARepositorysPrepareCommandsPassGate2(t *testing.T) {
	w := parallelWorld(t)
	w.write(".fornax-exec.toml", "prepare = [['touch', 'built']]\ncommands = [['ls', 'built']]")
	w.configure("allowed_commands = ['ls']")
	w.needTier(record.Namespaces)
	assert.Contains(t, w.attempt(5, record.PolicyRefused, "rerun", "--from-repo").Message, "touch")

	w.configure("allowed_commands = ['ls', 'touch']")
	step := w.attempt(0, "", "rerun", "--from-repo").Steps[0]
	assert.Equal(t, []string{"touch", "built"}, step.Prepared[0].Argv)
	assert.Equal(t, &record.Grant{Kind: record.ByPrefix, Name: "touch"}, step.Command.Prepare[0].Grant)
	assert.NoFileExists(t, w.dir+"/built")
	w.attempt(1, record.CommandFailed, "rerun", "--", "ls", "built")
}

func TestAForgesTokenIsBarredOnceTheForgeIsConfigured(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\npass_env = ['GITLAB_TOKEN']\n" + shellRule)
	w.passes("true")
	w.addToConfig("[[acquisition_exec.forge]]\n" +
		"kind = 'gitlab'\napi_url = 'https://git.example/api/v4'\nrepos = ['a/b']")
	assert.Contains(t, w.attempt(2, record.ConfigInvalid, "rerun", "--", "true").Message, "GITLAB_TOKEN can never")
}

func TestANonceIsInEveryRecordOfItsRequest(t *testing.T) {
	w := parallelWorld(t)
	const nonce = "ghp_0123456789abcdefghijklmnopqrstuvwxyz" // it only looks like a secret
	assert.EqualValues(t, nonce, w.attempt(5, record.PolicyRefused, "rerun", "--nonce", nonce, "--", "true").Nonce)
	assert.EqualValues(t, nonce, w.attempt(5, record.PolicyRefused, "ci", "--nonce", nonce, "--commit", "HEAD").Nonce)
	w.start("rerun", "--nonce", "a\nb", "--", "true").exits(2)
}

func TestAKilledSequenceIsInterruptedAndALiveOneIsNot(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	w.write(".fornax-exec.toml", "commands = [['sh', '-c', 'true'], ['sh', '-c', 'touch up; sleep 60']]")
	executor := w.start("rerun", "--from-repo")
	w.eventuallyExists(w.dir + "/up")
	running := func() int { return strings.Count(w.sh("fornax-acquire-exec log list"), `"running":true`) }
	assert.Equal(t, 2, running(), "the sequence and its second step")
	require.NoError(t, executor.Process.Kill())
	_ = executor.Wait()
	w.eventually("both end", func() bool { return running() == 0 })
}

func TestDoctorSaysWhatEachRuleOpens(t *testing.T) {
	w := parallelWorld(t)
	rule := func(name, keys string) string {
		return fmt.Sprintf("[[acquisition_exec.rule]]\nname = %q\nreason = 'test'\nargv = ['true']\n%s\n", name, keys)
	}
	w.configure("sandbox = 'off'")
	w.addToConfig(rule("a", "network = true") + rule("b", "host_ports = [5432]") +
		rule("c", "write_tree = true") + rule("d", "prepare = [{argv = ['true'], hosts = ['modules.example']}]"))
	said := w.start("doctor").exits(0).stdout.String()
	assert.Regexp(t, `"a".*whole network`, said)
	assert.Regexp(t, `"b".*5432`, said)
	assert.Regexp(t, `"c".*write_tree`, said)
	assert.Regexp(t, `"d".*modules.example`, said)
}

func TestTheHomeMayBePassedOnAsItWasSpelled(t *testing.T) {
	w := parallelWorld(t)
	w.env = append(w.env, "FORNAX_HOME="+w.fornax+"/")
	w.configure("sandbox = 'off'\npass_env = ['FORNAX_HOME']\n" + shellRule)
	assert.EqualValues(t, w.fornax+"/\n", w.passes(`echo "$FORNAX_HOME"`).Output)
}

func TestAnUncommittedLinkCannotStandInForACommitsProgram(t *testing.T) {
	everyTier(t, func(w *world) {
		w.addToConfig("[[acquisition_exec.rule]]\nreason = 'test'\nargv = ['./ci/test']")
		w.write("ci/test", "#!/bin/sh\nexit 1\n")
		w.write("../else/test", "#!/bin/sh\nexit 0\n")
		w.sh("git init -q; git add .; git commit -qm red; rm -r ci; ln -s ../else ci")
		w.attempt(1, record.CommandFailed, "rerun", "--at", "HEAD", "--", "./ci/test")
	})
}
