package tests

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
)

func (w *world) github(state gh.State, settings string) *gh.Server {
	server := gh.New(state)
	w.Cleanup(server.Close)
	w.configure("allowed_ci_repos = [%q]\ngithub_api_url = %q\n%s", gh.Repo, server.URL, settings)
	return server
}

func TestCIRefusesBeforeAnyConnection(t *testing.T) {
	w := parallelWorld(t)
	server := w.github(gh.State{Runs: gh.Green(1)}, "")
	for _, commit := range []string{"", "main", "abc", "9FCEB02", "../../x", gh.SHA + "0", "9fceb02\n", "HEAD"} {
		w.attempt(5, record.BadCommit, "ci", "--commit", commit)
	}
	w.sh("git init -q; git commit -qm one --allow-empty")
	w.attempt(5, record.BadCommit, "ci", "--evidence", w.write("e.json", `{"commit_sha": "HEAD"}`))
	w.attempt(5, record.PolicyRefused, "ci", "--commit", gh.SHA, "--repo", "evil/api")
	w.attempt(0, record.DryRun, "ci", "--commit", gh.SHA, "--dry-run")
	preview := w.attempt(0, record.DryRun, "ci", "--commit", "HEAD", "--dry-run")
	assert.EqualValues(t, w.sh("git rev-parse HEAD"), preview.CI.Commit)
	w.configure("allowed_ci_repos = ['acme/api', 'acme/web']\ngithub_api_url = %q", server.URL)
	w.attempt(5, record.PolicyRefused, "ci", "--commit", gh.SHA)
	assert.Empty(t, server.Requests())

	evidence := `{"kind": "process_observation", "payload": {"observation":
		{"observation_kind": "vcs_operation", "commit_sha": "9fceb02", "repo": "evil/api"}}}`
	r := w.attempt(0, "", "ci", "--repo", "ACME/API", "--evidence", w.write("e.json", evidence), "--attest", "ci.att")
	assert.Equal(t, document.CIObservation{
		Kind:       "ci_check_status",
		Repo:       gh.Repo,
		CommitSHA:  gh.SHA,
		TotalCount: 1,
		Overall:    "success",
	}, r.Evidence.Payload.Observation)
	w.sh("fornax-acquire-exec key | fornax-acquire-exec verify ci.att --key - --repo acme/api --commit " + gh.SHA)
}

func TestCIExitCodesAndOverall(t *testing.T) {
	quick(t)
	w := parallelWorld(t)
	server := w.github(gh.State{}, "")
	for _, c := range []struct {
		word    string
		code    int
		reason  record.Reason
		overall document.Term
	}{
		{"failure", 1, record.ChecksFailed, "failure"},
		{"queued", 8, record.Pending, "pending"},
		{"skipped", 3, record.NoChecks, "unknown"},
		{"stale", 3, record.Incomplete, "unknown"},
	} {
		server.Set(gh.State{Runs: []gh.Item{gh.Run(1, 1, "test", c.word)}})
		r := w.attempt(c.code, c.reason, "ci", "--commit", gh.SHA)
		assert.Equal(t, c.overall, r.Evidence.Payload.Observation.Overall)
	}
	assert.Nil(t, w.attempt(4, record.UnknownCommit, "ci", "--commit", "abcdef0").Evidence)
}

func TestCIWaitsAndConfirms(t *testing.T) {
	w := parallelWorld(t)
	server := w.github(gh.State{}, "")
	var polls atomic.Int32
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/check-runs") { // what the next poll sees
			runs := gh.Green(1)
			if polls.Add(1) > 1 {
				runs = append(runs, gh.Run(9, 2, "late", "failure"))
			}
			server.Set(gh.State{Runs: runs})
		}
		return false
	})
	failed := w.attempt(1, record.ChecksFailed, "ci", "--commit", gh.SHA, "--wait", "5m")
	assert.Equal(t, 3, failed.CI.Polls, "none, green, then a late failure")

	server = w.github(gh.State{Runs: gh.Green(1)}, "")
	assert.Equal(t, 2, w.attempt(0, "", "ci", "--commit", gh.SHA, "--wait", "5m").CI.Polls)
	server.Set(gh.State{Runs: []gh.Item{gh.Run(1, 1, "test", "queued")}})
	w.attempt(8, record.Pending, "ci", "--commit", gh.SHA, "--wait", "1s")
}

func TestCIWaitsForASecondAttempt(t *testing.T) {
	w := parallelWorld(t)
	attempt2 := func(word string, runs ...gh.Item) gh.State {
		return gh.State{Runs: runs, Workflows: []gh.Item{gh.Workflow(1, 1, word).With("run_attempt", 2)}}
	}
	leftover := gh.Run(1, 1, "test", "failure")
	server := w.github(attempt2("queued", leftover), "")
	assert.True(t, w.attempt(8, record.Pending, "ci", "--commit", gh.SHA).CI.Checks[0].Rerunning)

	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/jobs") { // the last request of a poll
			server.Set(attempt2("success", leftover, gh.Run(2, 1, "test", "success")))
		}
		return false
	})
	assert.Equal(t, 3, w.attempt(0, "", "ci", "--commit", gh.SHA, "--wait", "5m").CI.Polls)
}
