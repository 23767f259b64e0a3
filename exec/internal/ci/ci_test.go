package ci

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/ci/github"
	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/exec/internal/clearance"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
	gl "fornax-acquire-exec/tests/fakegitlab"
)

type items = []gh.Item

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.Contains(name, "TOKEN") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

func serve(t testing.TB, state gh.State) *gh.Server {
	server := gh.New(state)
	t.Cleanup(server.Close)
	return server
}

// configFor allows the fake servers' repository on one forge.
func configFor(kind record.Forge, serverURL string) *config.Config {
	c := &config.Config{}
	c.Policy.Allowed = []policy.Effect{policy.NetworkCall}
	switch kind {
	case record.GitHub:
		c.CIRepos = []string{gh.Repo}
		c.APIURL = serverURL
		c.CISources = record.CISources
	case record.GitLab:
		c.OtherForges = []config.Forge{{Kind: kind, APIURL: serverURL + "/api/v4", Repos: []string{gl.Repo}}}
	default:
		c.OtherForges = []config.Forge{{Kind: kind, APIURL: serverURL + "/api/v1", Repos: []string{gh.Repo}}}
	}
	return c
}

func askWith(t testing.TB, c *config.Config, r Request) (record.Result, *document.CI) {
	t.Helper()
	if r.PullRequest == 0 {
		r.Commit = cmp.Or(r.Commit, gh.SHA[:7])
	}
	q, err := Decide(c, r)
	require.NoError(t, err)
	found, result := q.ask(t.Context(), func(string) {})
	return result, found
}

func ask(t testing.TB, server *gh.Server, r Request, sources ...record.CISource) (record.Result, *document.CI) {
	t.Helper()
	c := configFor(record.GitHub, server.URL)
	if sources != nil {
		c.CISources = sources
	}
	return askWith(t, c, r)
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

func requestsFor(server *gh.Server, part string) int {
	count := 0
	for _, r := range server.Requests() {
		if strings.Contains(r.URL.String(), part) {
			count++
		}
	}
	return count
}

func TestOnlyBothGatesMakeAQuery(t *testing.T) {
	server := serve(t, gh.State{Runs: gh.Green(1)})
	allowing := configFor(record.GitHub, server.URL)
	denying := configFor(record.GitHub, server.URL)
	denying.Policy.Allowed = nil
	refusal := func(c *config.Config, r Request) record.Reason {
		_, err := Decide(c, r)
		require.Error(t, err)
		return record.ResultOf(err).Reason
	}
	assert.Equal(t, record.PolicyRefused, refusal(denying, Request{Commit: gh.SHA}))
	assert.Equal(t, record.PolicyRefused, refusal(allowing, Request{PullRequest: 1, Repo: "evil/api"}))
	assert.Equal(t, record.BadCommit, refusal(allowing, Request{}))
	assert.Equal(t, record.BadCommit, refusal(allowing, Request{PullRequest: -1}))
	for _, branch := range []string{"..", "a/../b", "a?b", "a b", "/", "a\n", strings.Repeat("a", 256)} {
		assert.Equal(t, record.PolicyRefused, refusal(allowing, Request{Commit: gh.SHA, RequiredBy: branch}), branch)
	}
	allowed, err := Decide(allowing, Request{Commit: gh.SHA})
	require.NoError(t, err)
	for _, uncleared := range []*Plan{{}, allowed} {
		_, result := uncleared.Ask(t.Context(), clearance.Cleared{}, func(string) {})
		assert.Equal(t, record.PolicyRefused, result.Reason)
	}
	assert.Empty(t, server.Requests())
}

func TestFaults(t *testing.T) {
	const always = 99
	reset := fmt.Sprint(time.Now().Add(time.Hour).Unix())
	usedUp := []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", reset}
	const foreign = `{"total_count": 1, "workflow_runs": [
		{"head_sha": "abc", "status": "completed", "conclusion": "success"}]}`
	const foreignRun = `{"total_count": 1, "check_runs": [
		{"head_sha": "abc", "status": "completed", "conclusion": "success"}]}`
	const foreignStatuses = `{"sha": "abc", "total_count": 0}`
	const secondary = `{"message": "a secondary rate limit"}`
	const nullItem = `{"total_count": 1, "statuses": [null]}`
	const short = `{"total_count": 1, "statuses": []}`
	const endless = `{"total_count": 999999999, "statuses": [{"state": "success"}]}`
	const hidden = `{"state": "failure", "total_count": 0, "statuses": []}`
	oversized := strings.Repeat(" ", rest.MaxReply) + `{"total_count": 0}`
	for name, c := range map[string]struct {
		intercept gh.Interceptor
		want      record.Reason
	}{
		"bad token":           {failing("", always, 401, "{}"), record.BadToken},
		"no access":           {failing("", always, 404, "{}"), record.NoAccess},
		"primary limit":       {failing("", always, 403, "{}", usedUp...), record.RateLimited},
		"secondary limit":     {failing("check-runs", 1, 403, secondary), record.RateLimited},
		"long Retry-After":    {failing("", 1, 429, "{}", "Retry-After", "3600"), record.RateLimited},
		"short Retry-After":   {failing("check-runs", 1, 403, "{}", "Retry-After", "1"), record.Passed},
		"passing fault":       {failing("page=2", 2, 502, ""), record.Passed},
		"lasting fault":       {failing("", always, 500, ""), record.GitHubUnavailable},
		"one source denied":   {failing("/actions/", always, 403, "{}"), record.Incomplete},
		"one page lost":       {failing("page=2", always, 500, ""), record.Incomplete},
		"empty reply":         {failing("/status", always, 200, ""), record.Incomplete},
		"null reply":          {failing("/actions/", always, 200, "null"), record.Incomplete},
		"null item":           {failing("/status", always, 200, nullItem), record.Incomplete},
		"fewer than promised": {failing("/status", always, 200, short), record.Incomplete},
		"another commit's":    {failing("/actions/", always, 200, foreign), record.Incomplete},
		"another's check run": {failing("/check-runs", always, 200, foreignRun), record.Incomplete},
		"another's statuses":  {failing("/status", always, 200, foreignStatuses), record.Incomplete},
		"a partial reply":     {failing("/actions/", always, 206, `{"total_count": 0}`), record.Incomplete},
		"endless":             {failing("/status", always, 200, endless), record.Incomplete},
		"oversized":           {failing("/status", always, 200, oversized), record.Incomplete},
		"unlisted failure":    {failing("/status", always, 200, hidden), record.Incomplete},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := serve(t, gh.State{Runs: gh.Green(150)})
			server.Intercept(c.intercept)
			result, _ := ask(t, server, Request{})
			assert.Equal(t, c.want, result.Reason, result.Message)
			assert.NotContains(t, result.Hint, "ci_sources")
		})
	}
}

func TestABranchWithAHexNameIsNotTheCommit(t *testing.T) {
	branch := strings.Repeat("a", 40)
	server := serve(t, gh.State{Runs: gh.Green(1), Commit: branch})
	server.Intercept(failing("", 1, 200, branch))
	result, _ := ask(t, server, Request{})
	assert.Equal(t, record.UnknownCommit, result.Reason)
}

func TestAnAbbreviatedSHAIsNotAskedAbout(t *testing.T) {
	server := serve(t, gh.State{Runs: gh.Green(1), Commit: gh.SHA[:12]})
	result, _ := ask(t, server, Request{})
	assert.Equal(t, record.GitHubUnavailable, result.Reason)
	assert.Contains(t, result.Message, "not a full SHA")
}

func TestAGreenThatIsStillGrowingIsPending(t *testing.T) {
	t.Parallel()
	server := serve(t, gh.State{Runs: gh.Green(1)})
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/check-runs") { // what the next poll sees
			server.Set(gh.State{Runs: gh.Green(2)})
		}
		return false
	})
	result, found := ask(t, server, Request{Wait: time.Millisecond})
	assert.Equal(t, record.Pending, result.Reason, result.Message)
	assert.Contains(t, result.Message, "still appearing")
	assert.Equal(t, 2, found.Polls)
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

func TestGitHubsTokens(t *testing.T) {
	server := serve(t, gh.State{Runs: gh.Green(1)})
	sent := func() string {
		_, _ = ask(t, server, Request{})
		requests := server.Requests()
		return requests[len(requests)-1].Header.Get("Authorization")
	}
	t.Setenv("GITLAB_TOKEN", "made-up-for-another-forge")
	assert.Empty(t, sent())
	for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN"} {
		t.Setenv(name, "made-up-"+name)
		assert.Equal(t, "Bearer made-up-"+name, sent())
	}
	assert.Equal(t, []string{"GITHUB_TOKEN", "GH_TOKEN"}, github.TokenVariables("https://api.github.com"))
}

func TestEachTokenStaysAtItsOwnOrigin(t *testing.T) {
	variables := map[record.Forge]string{
		record.GitHub:  "GITHUB_TOKEN",
		record.GitLab:  "GITLAB_TOKEN",
		record.Gitea:   "GITEA_TOKEN",
		record.Forgejo: "FORGEJO_TOKEN",
	}
	for kind, variable := range variables {
		t.Setenv(variable, "made-up-for-"+string(kind))
	}
	for kind := range variables {
		server := serve(t, gh.State{})
		other := serve(t, gh.State{})
		server.Intercept(failing("", 9, 301, "", "Location", other.URL+"/repos/acme/api/commits/9fceb02"))
		result, _ := askWith(t, configFor(kind, server.URL), Request{})
		assert.Equal(t, record.NotRun, result.Verdict())
		assert.Contains(t, result.Message, "another origin")
		assert.Empty(t, other.Requests())
		assert.Equal(t, "Bearer made-up-for-"+string(kind), server.Requests()[0].Header.Get("Authorization"))
	}
}

func TestARenamedRepositoryIsNamed(t *testing.T) {
	server := serve(t, gh.State{Runs: gh.Green(1)})
	server.Intercept(failing("", 1, 301, "", "Location", "/repositories/7/commits/9fceb02"))
	_, found := ask(t, server, Request{})
	assert.Equal(t, "new/name", found.AnsweredAs)
}
