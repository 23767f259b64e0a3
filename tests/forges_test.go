package tests

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	gh "fornax-acquire-exec/tests/fakegithub"
	gl "fornax-acquire-exec/tests/fakegitlab"
)

// A journeyForge has one commit, whose check "test" is pending until turnGreen is called.
type journeyForge struct {
	initFlags []string
	// moreConfig is appended to what init wrote.
	moreConfig string
	variable   string
	token      string
	repo       string
	sha        string
	turnGreen  func()
}

// forgeJourney goes from an empty home to a verified attestation and a sequence.
func forgeJourney(w *world, f journeyForge) {
	configFile := w.fornax + "/config.toml"
	initArgs := append([]string{"init", "--root", w.dir, "--ci-repo", f.repo}, f.initFlags...)
	w.start(initArgs...).exits(0)
	written := w.read(configFile)
	w.start(append(initArgs, "--write")...).exits(0)
	require.Equal(w, written, w.read(configFile), "a second init adds nothing")
	w.write(configFile, written+f.moreConfig)

	assert.Regexp(w, f.repo+` \(.*no token in .*`+f.variable, w.start("doctor").exits(0).stdout.String())
	w.env = append(w.env, f.variable+"="+f.token)
	diagnosis := w.start("doctor").exits(0).stdout.String()
	require.Contains(w, diagnosis, "asking http://127.0.0.1:")
	assert.Contains(w, diagnosis, "with the token in "+f.variable)
	assert.NotContains(w, diagnosis, f.token)

	w.attempt(8, record.Pending, "ci", "--commit", f.sha)
	waiting := w.terminal("ci", "--commit", f.sha, "--wait", "5m", "--attest", "ci.att")
	w.eventually("the first poll", func() bool { return strings.Contains(waiting.text(), "pending") })
	f.turnGreen()
	assert.Contains(w, waiting.shows(0), "1 check passed")

	key := w.write(w.home+"/key.pem", w.start("key").exits(0).stdout.String())
	verify := []string{"verify", "ci.att", "--key", key, "--commit", f.sha}
	w.start(append(verify, "--repo", f.repo, "--require", "test")...).exits(0)
	w.start(append(verify, "--repo", "acme/other")...).exits(1)

	const sequence = `sequences.check.steps = [["ci", "--commit", %q, "--repo", %q, %q]]`
	w.write(".fornax-exec.toml", fmt.Sprintf(sequence, f.sha, f.repo, "--require=test"))
	assert.Equal(w, f.repo, w.attempt(0, "", "run", "check").Steps[0].CI.Repository)
	w.write(".fornax-exec.toml", fmt.Sprintf(sequence, f.sha, f.repo, "--logs"))
	w.attempt(2, record.RepoFileInvalid, "run", "check")

	// No rule can hand the token to a child.
	granted := w.read(configFile)
	w.write(configFile, granted+shellRule+fmt.Sprintf("pass_env = [%q]\n", f.variable))
	assert.Contains(w, w.attempt(2, record.ConfigInvalid, "rerun", "--", "sh", "-c", "env").Message, f.variable)
}

func TestJourneyOnGitHub(t *testing.T) {
	w := parallelWorld(t)
	server := gh.New(gh.State{Runs: []gh.Item{gh.Run(1, 1, "test", "queued")}})
	defer server.Close()
	forgeJourney(w, journeyForge{
		moreConfig: fmt.Sprintf("github_api_url = %q\n", server.URL),
		variable:   "GITHUB_TOKEN",
		token:      "made-up-for-github",
		repo:       gh.Repo,
		sha:        gh.SHA,
		turnGreen:  func() { server.Set(gh.State{Runs: []gh.Item{gh.Run(1, 1, "test", "success")}}) },
	})
}

func TestJourneyOnGitLab(t *testing.T) {
	w := parallelWorld(t)
	state := func(status string) gl.State {
		return gl.State{Pipelines: []gl.Pipeline{gl.Push(1, status, gl.Job(1, "test", status))}}
	}
	server := gl.New(state("running"))
	defer server.Close()
	forgeJourney(w, journeyForge{
		initFlags: []string{"--forge", "gitlab", "--api-url", server.URL + "/api/v4"},
		variable:  "GITLAB_TOKEN",
		token:     "made-up-for-gitlab",
		repo:      gl.Repo,
		sha:       gl.SHA,
		turnGreen: func() { server.Intercept(state("success").Answer) },
	})
}

func TestNoChildSeesAForgesToken(t *testing.T) {
	w := parallelWorld(t)
	w.env = append(w.env, "GITLAB_TOKEN=made-up-one", "GITLAB_TOKEN_2=made-up-two")
	const forge = "[[acquisition_exec.forge]]\nkind = 'gitlab'\n" +
		"api_url = 'https://%s.example/api/v4'\nrepos = ['%[1]s/api']\n"
	approver := "approval = {provider = 'command', required_for = ['rerun_test'], " +
		"command = ['sh', '-c', '! env | grep -q GITLAB_']}\n"
	forges := fmt.Sprintf(forge, "a") + fmt.Sprintf(forge, "b") + "token_env = 'GITLAB_TOKEN_2'\n"
	w.configure("sandbox = 'off'\n%s", approver+forges+shellRule)
	w.passes("! env | grep -q GITLAB_")
}

func TestCISaysWhyItFailed(t *testing.T) {
	w := parallelWorld(t)
	const token = "made-up-for-github"
	store := httptest.NewTLSServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		fmt.Fprint(reply, strings.Repeat("early\n", 1<<20), "\x1b]0;title\a\x1b[31m--- FAIL: TestA ", token, "\n")
	}))
	defer store.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: store.Certificate().Raw})
	w.env = append(w.env, "GITHUB_TOKEN="+token, "NO_COLOR=1", "SSL_CERT_FILE="+w.write("ca.pem", string(authority)))

	step := gh.Item{"name": "Run tests", "conclusion": "failure"}
	annotation := gh.Item{"path": "a_test.go", "start_line": 9, "message": "got " + token + "\x1b[2J\nPASS: forged"}
	server := w.github(gh.State{
		Runs:      []gh.Item{gh.Run(7, 1, "test", "failure")},
		Workflows: []gh.Item{gh.Workflow(1, 1, "failure")},
		Replies: map[string]any{
			"/pulls/12":                 gh.Item{"head": gh.Item{"sha": gh.SHA}, "base": gh.Item{"ref": "main"}},
			"/check-runs/7/annotations": []gh.Item{annotation},
			"/actions/jobs/7":           gh.Item{"id": 7, "steps": []gh.Item{step}},
		},
	}, "")
	server.Intercept(func(reply http.ResponseWriter, r *http.Request) bool {
		isLog := strings.HasSuffix(r.URL.Path, "/jobs/7/logs")
		if isLog {
			http.Redirect(reply, r, store.URL, http.StatusFound)
		}
		return isLog
	})

	failure := w.attempt(1, record.ChecksFailed, "ci", "--pr", "12", "--logs").CI.Checks[0].Failure
	assert.Equal(t, "Run tests", failure.Step)
	assert.True(t, strings.HasSuffix(failure.Log, "--- FAIL: TestA [REDACTED]\n"))

	screen := w.terminal("ci", "--pr", "12", "--logs").shows(1)
	assert.Regexp(t, `(?s)Run tests.*a_test.go:9: got \[REDACTED\].*--- FAIL: TestA \[REDACTED\]`, screen)
	assert.NotContains(t, screen, "\x1b")
	assert.NotContains(t, screen, "\nPASS")
	assert.Less(t, strings.Count(screen, "\n"), 50)
}

func TestCITakesOneTarget(t *testing.T) {
	w := parallelWorld(t)
	server := w.github(gh.State{}, "")
	for _, args := range [][]string{
		{"--pr", "1", "--commit", gh.SHA},
		{"--pr", "1", "--evidence", "e.json"},
		{"--pr", "0"},
		{"--pr", "1/../2"},
		{"--commit", gh.SHA, "--required-by", ""},
		{"--commit", gh.SHA, "--required-by", "../x"},
		{"--commit", gh.SHA, "--required-by", "a", "--required-by", "b"},
	} {
		w.start(append([]string{"ci"}, args...)...).exits(2)
	}
	assert.Equal(t, 12, w.attempt(0, record.DryRun, "ci", "--pr", "12", "--dry-run").CI.PullRequest)
	assert.Empty(t, server.Requests())
	assert.Nil(t, w.attempt(4, record.NoAccess, "ci", "--pr", "12", "--attest", "ci.att").Evidence)
}
