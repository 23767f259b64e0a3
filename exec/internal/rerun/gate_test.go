package rerun

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/config"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/repofile"
)

// These are the checks that hold whatever a caller forgets.
func TestAuthorizeTrustsNoCaller(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/"+repofile.Name, []byte(`commands = [["listed"]]`), 0o600))
	c, err := config.Parse(home.Dir(t.TempDir()), []byte(`experiment.allowed_side_effects = ["process_spawn"]
		acquisition.allowed_roots = ["`+dir+`"]
		acquisition_exec = {repo_trust = "flag", rule = [{reason = "r", argv = ["true"], network = true}]}`))
	require.NoError(t, err)
	permit, err := c.Policy.Check(policy.ProcessSpawn)
	require.NoError(t, err)

	_, err = Authorize(c, policy.Permit{}, Request{Argv: []string{"true"}, Dir: dir})
	assert.ErrorContains(t, err, "gate 1")
	job, err := Authorize(c, permit, Request{Argv: []string{"true"}, Dir: dir})
	require.NoError(t, err)
	assert.ErrorContains(t, job.Ready(permit), "network_call")

	_, err = Authorize(c, permit, Request{Argv: []string{"listed"}, Dir: dir, RepoDir: dir, TrustFlag: true})
	assert.NoError(t, err)
	_, err = Authorize(c, permit, Request{Argv: []string{"unlisted"}, Dir: dir, RepoDir: dir, TrustFlag: true})
	assert.ErrorContains(t, err, "gate 2")
}
