package ci

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-github/v60/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"fornax-acquire-exec/internal/config"
	"fornax-acquire-exec/internal/grants"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/record"
	gh "fornax-acquire-exec/tests/fakegithub"
)

type items = []gh.Item

func serve(t *testing.T, state gh.State) *gh.Server {
	for _, name := range grants.TokenVariables {
		t.Setenv(name, "")
	}
	server := gh.New(state)
	t.Cleanup(server.Close)
	return server
}

func ask(t *testing.T, server *gh.Server, r Request, sources ...record.CISource) (record.Result, *record.CI) {
	c := &config.Config{}
	c.Policy.Allowed = []policy.Effect{policy.NetworkCall}
	c.CIRepos = []string{gh.Repo}
	c.APIURL = server.URL
	c.CISources = record.CISources
	if sources != nil {
		c.CISources = sources
	}
	permit, err := policy.Policy{Allowed: []policy.Effect{policy.NetworkCall}}.Check(policy.NetworkCall)
	require.NoError(t, err)
	r.Commit = gh.SHA[:7]
	_, err = Authorize(c, policy.Permit{}, r)
	require.Error(t, err, "gate 1 comes first")
	q, err := Authorize(c, permit, r)
	require.NoError(t, err)
	found := q.About()
	return q.Run(t.Context(), found, func(string) {}), found
}

// failing answers the first n requests whose URL has part in it.
func failing(part string, n int32, status int, body string, headers ...string) gh.Interceptor {
	var seen atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.String(), part) || seen.Add(1) > n {
			return false
		}
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
		return true
	}
}

func TestVerdicts(t *testing.T) {
	ok := gh.Run(1, 1, "test", "success")
	beside := func(word string) gh.State { return gh.State{Runs: items{ok, gh.Run(2, 1, "other", word)}} }
	twice := func(old, newer string, workflow int) gh.State {
		return gh.State{
			Runs:      items{gh.Run(1, 1, "test", old), gh.Run(2, 2, "test", newer), gh.Run(3, 2, "lint", "success")},
			Workflows: items{gh.Workflow(1, 1, "success"), gh.Workflow(2, workflow, "success")},
		}
	}
	self := gh.State{Runs: items{ok, gh.Run(2, 1, "gate", "in_progress")}, Workflows: items{gh.Workflow(1, 1, "in_progress")}}
	twins := gh.State{Runs: items{gh.Run(1, 1, "test", "failure"), gh.Run(2, 1, "test", "success")}}
	for _, run := range twins.Runs {
		run["started_at"], run["completed_at"] = "2026-01-01T00:00:00Z", "2026-01-01T00:05:00Z"
	}
	var statuses items
	for i := range 150 {
		statuses = append(statuses, gh.Status(i, fmt.Sprint(i), "success"))
	}
	for name, c := range map[string]struct {
		state   gh.State
		request Request
		want    record.Reason
	}{
		"nothing":                   {want: record.NoChecks},
		"only skipped":              {state: gh.State{Runs: items{gh.Run(1, 1, "a", "skipped")}, Workflows: items{gh.Workflow(1, 1, "success")}}, want: record.NoChecks},
		"skipped beside":            {state: beside("neutral"), want: record.Passed},
		"cancelled":                 {state: beside("cancelled"), want: record.ChecksCancelled},
		"a new word":                {state: beside("splendid"), want: record.Incomplete},
		"failure while pending":     {state: gh.State{Runs: items{gh.Run(1, 1, "a", "queued"), gh.Run(2, 1, "b", "timed_out")}}, want: record.ChecksFailed},
		"failure on the last page":  {state: gh.State{Runs: append(gh.Green(1000), gh.Run(2000, 1, "z", "failure"))}, want: record.ChecksFailed},
		"status on the second page": {state: gh.State{Statuses: append(statuses, gh.Status(999, "z", "error"))}, want: record.ChecksFailed},
		"statuses alone":            {state: gh.State{Statuses: statuses}, want: record.Passed},
		"broken workflow":           {state: gh.State{Runs: items{ok}, Workflows: items{gh.Workflow(5, 5, "startup_failure")}}, want: record.ChecksFailed},
		"unapproved workflow":       {state: gh.State{Runs: items{ok}, Workflows: items{gh.Workflow(5, 5, "action_required")}}, want: record.Pending},
		"newer run":                 {state: twice("failure", "success", 1), want: record.Passed},
		"namesake elsewhere":        {state: twice("failure", "success", 2), want: record.ChecksFailed},
		"namesake alongside":        {state: twins, want: record.ChecksFailed},
		"newer run skipped":         {state: twice("failure", "skipped", 1), want: record.ChecksFailed},
		"newer run not yet there":   {state: gh.State{Runs: items{gh.Run(1, 1, "a", "failure")}, Workflows: items{gh.Workflow(1, 1, "failure"), gh.Workflow(2, 1, "queued")}}, want: record.Pending},
		"required":                  {beside("skipped"), Request{Require: []string{"test"}}, record.Passed},
		"required but skipped":      {beside("skipped"), Request{Require: []string{"other"}}, record.Incomplete},
		"required but missing":      {beside("success"), Request{Require: []string{"deploy"}}, record.Incomplete},
		"asks about itself":         {self, Request{}, record.Pending},
		"leaves itself out":         {self, Request{Ignore: []string{"gate"}}, record.Passed},
	} {
		result, _ := ask(t, serve(t, c.state), c.request)
		assert.Equal(t, c.want, result.Reason, name)
	}
}

func TestFaults(t *testing.T) {
	reset := fmt.Sprint(time.Now().Add(time.Hour).Unix())
	for name, c := range map[string]struct {
		intercept gh.Interceptor
		want      record.Reason
	}{
		"bad token":           {failing("", 9, 401, "{}"), record.BadToken},
		"no access":           {failing("", 9, 404, "{}"), record.NoAccess},
		"primary limit":       {failing("", 9, 403, "{}", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", reset), record.RateLimited},
		"secondary limit":     {failing("check-runs", 9, 403, `{"message": "a secondary rate limit"}`), record.RateLimited},
		"long Retry-After":    {failing("", 1, 429, "{}", "Retry-After", "3600"), record.RateLimited},
		"short Retry-After":   {failing("check-runs", 1, 403, "{}", "Retry-After", "1"), record.Passed},
		"passing fault":       {failing("page=2", 2, 502, ""), record.Passed},
		"lasting fault":       {failing("", 9, 500, ""), record.GitHubUnavailable},
		"one source denied":   {failing("/actions/", 9, 403, "{}"), record.Incomplete},
		"one page lost":       {failing("page=2", 9, 500, ""), record.Incomplete},
		"empty reply":         {failing("/status", 9, 200, ""), record.Incomplete},
		"fewer than promised": {failing("/status", 9, 200, `{"total_count": 1, "statuses": []}`), record.Incomplete},
		"another commit's":    {failing("/actions/", 9, 200, `{"total_count": 1, "workflow_runs": [{"head_sha": "abc", "status": "completed", "conclusion": "success"}]}`), record.Incomplete},
		"endless":             {failing("/status", 9, 200, `{"total_count": 999999999, "statuses": [{"state": "success"}]}`), record.Incomplete},
		"oversized":           {failing("/status", 9, 200, strings.Repeat(" ", maxReply)+`{"total_count": 0}`), record.Incomplete},
	} {
		server := serve(t, gh.State{Runs: gh.Green(150)})
		server.Intercept(c.intercept)
		result, _ := ask(t, server, Request{})
		assert.Equal(t, c.want, result.Reason, "%s: %s", name, result.Message)
	}
}

func TestABranchWithAHexNameIsNotTheCommit(t *testing.T) {
	branch := strings.Repeat("a", 40)
	server := serve(t, gh.State{Runs: gh.Green(1), Commit: branch})
	server.Intercept(failing("", 1, 200, branch))
	result, _ := ask(t, server, Request{})
	assert.Equal(t, record.UnknownCommit, result.Reason)
}

func TestTimeoutAndSources(t *testing.T) {
	server := serve(t, gh.State{Runs: gh.Green(1)})
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/status") {
			<-r.Context().Done()
		}
		return false
	})
	result, _ := ask(t, server, Request{Timeout: 100 * time.Millisecond}, record.Statuses)
	assert.Equal(t, record.GitHubUnavailable, result.Reason)
	result, _ = ask(t, server, Request{}, record.CheckRuns)
	assert.Equal(t, record.Passed, result.Reason)
}

func TestTokenStaysAtItsOrigin(t *testing.T) {
	server, other := serve(t, gh.State{Runs: gh.Green(1)}), serve(t, gh.State{})
	sent := func() string {
		_, _ = ask(t, server, Request{})
		return server.Requests()[len(server.Requests())-1].Header.Get("Authorization")
	}
	assert.Empty(t, sent())
	for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN"} {
		t.Setenv(name, "made-up-"+name)
		assert.Equal(t, "Bearer made-up-"+name, sent())
	}
	assert.Equal(t, "GITHUB_TOKEN", newGitHub("https://api.github.com", gh.Repo).tokenFrom)

	server.Intercept(failing("", 9, 301, "", "Location", other.URL+"/repos/acme/api/commits/9fceb02"))
	result, _ := ask(t, server, Request{})
	assert.Equal(t, record.GitHubUnavailable, result.Reason)
	assert.Empty(t, other.Requests())

	server.Intercept(failing("", 1, 301, "", "Location", "/repositories/7/commits/9fceb02"))
	_, found := ask(t, server, Request{})
	assert.Equal(t, "new/name", found.AnsweredAs)
}

func TestPollsAreSpreadOverTheRateLimit(t *testing.T) {
	g := &gitHub{requests: 3, rate: github.Rate{Remaining: 30, Reset: github.Timestamp{Time: time.Now().Add(time.Hour)}}}
	assert.Equal(t, time.Minute, g.pace(time.Second, 10*time.Minute))
}

func TestAFailedCheckNeverImprovesAVerdict(t *testing.T) {
	word := rapid.SampledFrom([]string{"success", "failure", "skipped", "cancelled", "queued", "stale"})
	rapid.Check(t, func(t *rapid.T) {
		draw := func(id int, word string) gh.Item {
			return gh.Run(id, rapid.IntRange(1, 3).Draw(t, "suite"), rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name"), word)
		}
		var runs, workflows items
		for i, word := range rapid.SliceOfN(word, 0, 6).Draw(t, "runs") {
			runs = append(runs, draw(2*i+2, word))
		}
		for i, word := range rapid.SliceOfN(word, 0, 3).Draw(t, "workflows") {
			workflows = append(workflows, gh.Workflow(i+1, rapid.IntRange(1, 2).Draw(t, "workflow"), word))
		}
		verdict := func(runs items) record.Verdict {
			var l lists
			text, _ := json.Marshal([]items{runs, workflows})
			require.NoError(t, json.Unmarshal(text, &[]any{&l.runs, &l.workflows}))
			return judge(l.checks(nil), nil, nil).Verdict()
		}
		before, after := verdict(runs), verdict(append(runs, draw(2*rapid.IntRange(0, 7).Draw(t, "place")+1, "failure")))
		assert.False(t, before.Worse(after), "%s became %s", before, after)
	})
}
