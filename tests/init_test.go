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
	assert.Contains(t, shown, `+name = "make-test"`)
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
	assert.Contains(t, w.start("init", "--preset", "make").exits(0).stdout.String(), "make-test")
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
