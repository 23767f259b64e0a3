package ci

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	gh "fornax-acquire-exec/tests/fakegithub"
	gl "fornax-acquire-exec/tests/fakegitlab"
)

// A route is a request whose reply the fuzzer chooses, while all others describe a pull request.
type route struct {
	kind record.Forge
	path string // the end of it
	seed string
}

const (
	seedPull   = `{"head": {"sha": "` + gh.SHA + `"}, "base": {"ref": "main"}}`
	seedStatus = `{"id": 2, "context": "w / j (push)", "status": "skipped", "state": "pending", "creator": null}`
	seedJob    = `{"id": 7, "run_attempt": 1, "check_run_url": "u/7", "steps": [{"conclusion": "failure"}, null]}`
)

var routes = []route{
	{record.GitHub, "/pulls/12", seedPull},
	{record.GitHub, "/commits/" + gh.SHA, gh.SHA},
	{record.GitHub, "/check-runs", `{"total_count": 1, "check_runs": [{"id": 1, "name": "test", "status": "completed",
		"conclusion": "success", "check_suite": {"id": 1}, "started_at": "2026-01-01T00:00:00Z", "output": null}]}`},
	{record.GitHub, "/status", `{"state": "failure", "total_count": 1, "statuses": [` + seedStatus + `]}`},
	{record.GitHub, "/actions/runs", `{"total_count": 1, "workflow_runs": [{"id": 1, "check_suite_id": 1,
		"workflow_id": 1, "run_attempt": 2, "event": "pull_request", "pull_requests": [null, {}], "path": "a@b"}]}`},
	{record.GitHub, "/runs/1/jobs", `{"total_count": 1, "jobs": [` + seedJob + `]}`},
	{record.GitHub, "/jobs/7", seedJob},
	{record.GitHub, "/events", `[null, {"id": 1, "event": "removed_from_merge_queue", "created_at": null}]`},
	{record.GitHub, "/annotations", `[null, {"path": "a", "start_line": -1, "message": "m"}]`},
	{record.GitHub, "/logs", "\x1b[31mred\r\n\xff"},
	{record.GitHub, "api/branches/main", `{"name": "..", "protected": true, "protection": {"required_status_checks":
		{"contexts": ["a"], "checks": [{"context": "a", "app_id": null}]}}}`},
	{record.GitHub, "/rules/branches/main", `[{"type": "workflows", "parameters": {"workflows": [{"path": ""}]}}]`},

	{record.GitLab, "/merge_requests/12", `{"sha": "` + gl.SHA + `", "target_branch": "main",
		"head_pipeline": {"id": 3, "sha": "abcdef0", "ref": "refs/merge-requests/12/merge"}}`},
	{record.GitLab, "/pipelines", `[{"id": 1, "sha": "` + gl.SHA + `", "source": "external", "status": "success"}]`},
	{record.GitLab, "/12/pipelines", `[{"id": 3, "sha": "../x", "ref": "refs/merge-requests/12/train"}, null]`},
	{record.GitLab, "/statuses", `[{"id": 9, "pipeline_id": 1, "name": "test", "status": "success"}, null]`},
	{record.GitLab, "/jobs", `[{"id": 1, "name": "a", "status": "failed", "allow_failure": true}, null]`},
	{record.GitLab, "/bridges", `[{"id": 1, "downstream_pipeline": {"id": 2, "sha": "` + gl.SHA + `"}}]`},
	{record.GitLab, "backend/api", `{"only_allow_merge_if_pipeline_succeeds": true}`},

	{record.Gitea, "/pulls/12", seedPull},
	{record.Gitea, "/status", `{"total_count": 1, "statuses": [` + seedStatus + `]}`},
	{record.Gitea, "/statuses", `[` + seedStatus + `]`},
	{record.Gitea, "/branches/main", `{"enable_status_check": true, "status_check_contexts": ["{a,[!b]}*\\?"]}`},
	{record.Gitea, "/actions/runs", `{"total_count": 1, "workflow_runs": [{"id": 1, "html_url": "/actions/runs/1"}]}`},
}

// redPullRequest answers for a pull request whose CI has failed, in a way that no one reply can undo.
func redPullRequest(kind record.Forge) gh.Interceptor {
	if kind == record.GitLab {
		state := pipelines(gl.Push(1, "failed", gl.Job(1, "test", "failed")))
		state.Replies = map[string]any{
			"/merge_requests/12":        gh.Item{"sha": gl.SHA, "target_branch": "main"},
			"/repository/branches/main": gh.Item{},
		}
		return state.Answer
	}
	state := explained()
	state.Workflows[0]["run_attempt"] = 2
	state.Statuses = items{gh.Status(1, "other", "failure")}
	for path, reply := range pullRequest(gh.SHA, "main").Replies {
		state.Replies[path] = reply
	}
	if kind == record.Gitea {
		state.Replies["/git/commits/"+gh.SHA] = gh.Item{"sha": gh.SHA}
		state.Replies["/commits/"+gh.SHA+"/status"] = gh.Item{"total_count": 2, "statuses": items{
			{"id": 1, "context": "a", "status": "failure", "target_url": "/acme/api/actions/runs/1/jobs/0"},
			{"id": 2, "context": "b", "status": "skipped"},
		}}
	}
	return func(w http.ResponseWriter, r *http.Request) bool {
		r.URL.Path = strings.TrimPrefix(r.URL.Path, "/api/v1")
		w.Header().Set("X-Total-Count", "2")
		state.ServeHTTP(w, r)
		return true
	}
}

// A forgeInMemory gives one route's body, and leaves all other requests to a handler. Sockets would be slow,
// and their coverage differs from run to run, which the fuzzer takes for progress.
type forgeInMemory struct {
	route  route
	body   string
	others gh.Interceptor

	mu    sync.Mutex
	paths []string
}

func (f *forgeInMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.paths = append(f.paths, r.URL.EscapedPath())
	w := httptest.NewRecorder()
	if strings.HasSuffix(r.URL.Path, f.route.path) {
		w.Header().Set("X-Total-Count", "1")
		_, _ = w.WriteString(f.body)
	} else {
		f.others(w, r.Clone(r.Context()))
	}
	return w.Result(), nil
}

// FuzzReplies holds that no reply crashes us, leads to another repository, or hides a failure that another shows.
func FuzzReplies(f *testing.F) {
	others := map[record.Forge]gh.Interceptor{}
	for i, route := range routes {
		others[route.kind] = redPullRequest(route.kind)
		for _, body := range []string{route.seed, "", "null", "{}", "[]", "[null]"} {
			f.Add(uint8(i), body)
		}
	}
	ourRepository := regexp.MustCompile(`^(/api/v1)?/repos/acme/api|^/api/v4/projects/acme%2Fbackend%2Fapi`)
	f.Fuzz(func(t *testing.T, index uint8, body string) {
		route := routes[int(index)%len(routes)]
		server := &forgeInMemory{route: route, body: body, others: others[route.kind]}
		q, err := Decide(configFor(route.kind, "http://127.0.0.1"), Request{PullRequest: 12, Logs: true})
		require.NoError(t, err)
		q.host.Transport = server
		found, result := q.ask(t.Context(), func(string) {})

		require.NotEqual(t, record.InternalError, result.Reason, result.Message)
		require.Contains(t, strings.Join(server.paths, " "), strings.ReplaceAll(route.path, "backend/", "backend%2F"))
		isOnlyWitness := route.path == "/pipelines" || route.kind == record.Gitea && route.path == "/status"
		if !isOnlyWitness {
			require.NotEqual(t, record.Pass, result.Verdict())
		}
		for _, path := range server.paths {
			require.True(t, ourRepository.MatchString(path), path)
			require.NotContains(t, path+"/", "/../")
		}
		_, err = json.Marshal(found)
		require.NoError(t, err)
	})
}
