package ci

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/internal/record"
	gh "fornax-acquire-exec/tests/fakegithub"
)

// seam gives a list whose failure opens the second page, and the list after one check has left and one arrived.
func seam() (before, after gh.State) {
	runs := gh.Green(150)
	runs[100] = gh.Run(101, 1, "red", "failure")
	moved := append(slices.Clone(runs[1:]), gh.Run(999, 1, "new", "success"))
	return gh.State{Runs: runs}, gh.State{Runs: moved}
}

func TestAFailureCannotSlipBetweenPages(t *testing.T) {
	before, after := seam()
	server := serve(t, before)
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/check-runs") {
			server.Set(after)
		}
		return false
	})
	result, _ := ask(t, server, Request{})
	assert.Equal(t, record.ChecksFailed, result.Reason, result.Message)
}

func TestPagesThatAlwaysDisagreeAreNoPass(t *testing.T) {
	before, after := seam()
	server := serve(t, before)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Get("page") != "2" {
			return false
		}
		after.ServeHTTP(w, r)
		return true
	})
	result, _ := ask(t, server, Request{})
	assert.NotEqual(t, record.Pass, result.Verdict())
}

func TestPastGitHubsCapsNothingPasses(t *testing.T) {
	var state gh.State
	for suite := 1; suite <= 1001; suite++ {
		state.Workflows = append(state.Workflows, gh.Workflow(suite, suite, "success"))
		state.Runs = append(state.Runs, gh.Run(suite, suite, "test", "success"))
	}
	state.Runs = state.Runs[:1000]
	someEmpty := gh.State{
		Runs:    state.Runs[:600],
		Replies: map[string]any{"/commits/" + gh.SHA + "/check-suites": gh.Item{"total_count": 1200}},
	}
	for _, c := range []struct {
		state  gh.State
		source record.CISource
	}{
		{state, record.WorkflowRuns},
		{state, record.CheckRuns},
		{someEmpty, record.CheckRuns},
	} {
		result, found := ask(t, serve(t, c.state), Request{Wait: time.Hour}, c.source)
		assert.Equal(t, record.Incomplete, result.Reason)
		assert.Contains(t, result.Message, "only the newest 1000")
		assert.NotContains(t, result.Hint, "ci_sources")
		assert.Equal(t, 1, found.Polls, "waiting cannot help")
	}
	someEmpty.Replies["/commits/"+gh.SHA+"/check-suites"] = gh.Item{"total_count": 700}
	result, _ := ask(t, serve(t, someEmpty), Request{})
	assert.Equal(t, record.Passed, result.Reason)
}

func TestNoPageIsBegunAfterOneHasFailed(t *testing.T) {
	for status, want := range map[int]record.Reason{429: record.RateLimited, 404: record.Incomplete} {
		server := serve(t, gh.State{Runs: gh.Green(5000)})
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			page := r.URL.Query().Get("page")
			if page == "" || page == "1" {
				return false
			}
			w.WriteHeader(status)
			return true
		})
		result, _ := ask(t, server, Request{})
		assert.Equal(t, want, result.Reason)
		assert.LessOrEqual(t, requestsFor(server, "/check-runs"), 1+rest.Concurrency)
		assert.Equal(t, status == 404, requestsFor(server, "/actions/runs") > 0, "a rate limit stops every source")
	}
}

func TestListsThatNeverEndAreRefused(t *testing.T) {
	server := serve(t, gh.State{Runs: gh.Green(1)})
	server.Intercept(failing("/status", 9999, 200, `{"total_count": 0, "statuses": []}`, "Link", `<x>; rel="next"`))
	result, _ := ask(t, server, Request{})
	assert.Contains(t, result.Message, "past the limit")
	assert.Equal(t, 250, requestsFor(server, "/status"))

	server = serve(t, gh.State{Runs: gh.Green(10_001)})
	result, _ = ask(t, server, Request{})
	assert.Contains(t, result.Message, "past the limit")
	assert.Equal(t, 1, requestsFor(server, "/check-runs"))
}

func TestAFailureIsNotFinalWhileItsRerunCannotBeSeen(t *testing.T) {
	t.Parallel()
	server := serve(t, gh.State{
		Runs:      items{gh.Run(1, 1, "test", "failure"), gh.Run(2, 2, "test", "success")},
		Workflows: items{gh.Workflow(1, 1, "failure"), gh.Workflow(2, 1, "success")},
	})
	server.Intercept(failing("/actions/runs?", 3, 502, ""))
	result, _ := ask(t, server, Request{Wait: time.Minute})
	assert.Equal(t, record.Passed, result.Reason, result.Message)
}
