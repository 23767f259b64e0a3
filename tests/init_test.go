package tests

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

func TestInitAddsOnlyAfterAYes(t *testing.T) {
	w := parallelWorld(t)
	const before = "# my note\n"
	config := w.write(w.fornax+"/config.toml", before)
	shown := w.terminal("init", "--preset", "make").answer("\n").shows(0)
	assert.Contains(t, shown, `+preset = "make"`)
	assert.NotContains(t, shown, "my note")
	w.terminal("init", "--preset", "make", "--non-interactive").shows(0)
	assert.Equal(t, before, w.read(config))

	w.terminal("init", "--preset", "make").answer("y\n").shows(0)
	assert.True(t, strings.HasPrefix(w.read(config), before))
	w.attempt(0, record.DryRun, "rerun", "--dry-run", "--", "make", "test")
}

func TestInitGrantsItsProposalsOnlyAfterAYes(t *testing.T) {
	w := parallelWorld(t)
	w.write("go.mod", "module m\n")
	dryRun := []string{"rerun", "--dry-run", "--", "go", "test"}
	assert.Contains(t, w.terminal("init").answer("n\n").shows(0), "init --preset go --write")
	w.attempt(5, record.PolicyRefused, dryRun...)

	var result struct{ Proposed []struct{ Preset string } }
	require.NoError(t, json.Unmarshal(w.start("init", "--json").exits(0).stdout.Bytes(), &result))
	require.Len(t, result.Proposed, 1)
	assert.Equal(t, "go", result.Proposed[0].Preset)

	w.terminal("init").answer("y\n").shows(0)
	w.attempt(0, record.DryRun, dryRun...)
}

// lastLine is the command that a hint ends with.
func lastLine(hint string) string { return hint[strings.LastIndex(hint, "\n")+1:] }

func TestEveryRefusalEndsWithTheLineThatGrantsIt(t *testing.T) {
	w := parallelWorld(t)
	w.withGit("mkdir sub; save; git init -q ../other")
	hostile := "it's $(touch ran); `touch ran`"
	for _, words := range [][]string{
		{"rerun", "--", "true", "no config"},
		{"rerun", "--cwd", "sub", "--", "true", hostile},
		{"rerun", "--cwd", "../other", "--", "true", "outside the roots"},
		{"rerun", "--cwd", "../other", "--", "true", "no config"},
	} {
		refused, err := parseRecord(w.start(words...).exits(5).stdout.String())
		require.NoError(t, err)
		assert.NotContains(t, refused.Hint, "allowed_side_effects", "the line opens gate 1 too")
		w.sh(lastLine(refused.Hint))
		w.attempt(0, "", words...)
		w.start(append(words, "more")...).exits(5)
	}
	assert.NoFileExists(t, w.dir+"/ran")
	assert.Contains(t, lastLine(w.rerun(5, record.PolicyRefused, "-- A=1 true").Hint), "-- env A=1 true")
	w.start("init", "--write", "--", "A=1", "true").exits(2)
}

func TestAWrapperGetsItsProjectsSteps(t *testing.T) {
	w := parallelWorld(t)
	w.write("go.mod", "module m\n\nrequire a.example/b v1.0.0\n")
	w.write("go.sum", "")
	assert.Contains(t, w.start("init", "--", "make", "cover").exits(0).stderr.String(), "the preset go")
	w.start("init", "--preset", "make", "--fetch-host", "a.example", "--write").exits(0)
	for target, hosts := range map[string][]string{"cover": nil, "test": {"a.example"}} {
		step := w.rerun(0, record.DryRun, "--dry-run -- make "+target).Command.Prepare[0]
		assert.Equal(t, []string{"go", "mod", "download"}, step.Argv)
		assert.Equal(t, hosts, step.Hosts)
	}
	assert.Contains(t, w.start("doctor", "--preset", "go").exits(0).stdout.String(), `argv = ["go", "mod", "download"]`)
}

func TestInitsAtOnceLoseNoGrant(t *testing.T) {
	w := parallelWorld(t)
	w.start("init").exits(0)
	inits := map[string]*running{}
	for _, repo := range []string{"a/one", "a/two", "a/three", "a/four"} {
		inits[repo] = w.start("init", "--ci-repo", repo, "--write")
	}
	for _, init := range inits {
		_ = init.Wait()
	}
	for repo, init := range inits {
		assert.Equal(t, init.ProcessState.Success(), strings.Contains(w.read(w.fornax+"/config.toml"), repo), repo)
	}
}

func TestInitAddsToAnEmptyConfig(t *testing.T) {
	w := parallelWorld(t)
	config := w.write(w.fornax+"/config.toml", "")
	assert.Contains(t, w.start("init", "--preset", "make").exits(0).stdout.String(), `preset = "make"`)
	assert.Empty(t, w.read(config))
	w.start("init", "--preset", "make", "--write").exits(0)
	w.attempt(0, record.DryRun, "rerun", "--dry-run", "--", "make", "test")
}

func TestInitSaysThatARuleWithNoRootsGivesANewRootItsNetwork(t *testing.T) {
	w := parallelWorld(t)
	w.write("go.mod", "module m\n")
	w.write(w.fornax+"/config.toml",
		"[[acquisition_exec.rule]]\nname = 'go-test'\nreason = 'r'\nargv = ['go', 'test']\nnetwork = true\n")
	assert.Contains(t, w.start("init", "--preset", "go").exits(0).stderr.String(), `all of it for rule "go-test"`)
	assert.NotContains(t, w.terminal("init").shows(0), "with no network")
}

func TestDoctorFailsIfItsAnswerIsLost(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'")
	w.start("doctor", "--json").exits(0)
	readOnly, err := os.Open(w.write("answer", ""))
	require.NoError(t, err)
	defer readOnly.Close()
	doctor := w.command(binary, "doctor", "--json")
	doctor.Stdout = readOnly
	require.Error(t, doctor.Run())
	assert.Equal(t, 4, doctor.ProcessState.ExitCode())
}
