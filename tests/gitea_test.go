package tests

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
)

const giteaConfig = `WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`

// A realGitea is a server of the test's own, with one user.
type realGitea struct {
	url   string
	token string
}

func startGitea(t *testing.T) realGitea {
	needProgram(t, "gitea")
	w := newWorld(t)
	if os.Geteuid() == 0 {
		w.uid = nobody // it refuses to run as root
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().(*net.TCPAddr)
	require.NoError(t, listener.Close())
	w.write(w.home+"/app.ini", fmt.Sprintf(giteaConfig, w.home, address.Port))
	created := w.sh(`gitea -c "$HOME/app.ini" migrate >/dev/null
		gitea -c "$HOME/app.ini" admin user create --username acme --password made-up-password \
			--email acme@example.com --must-change-password=false --access-token`)
	_, after, found := strings.Cut(created, "Access token was successfully created... ")
	require.True(t, found, created)

	server := w.command("gitea", "-c", w.home+"/app.ini", "web")
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	g := realGitea{url: "http://" + address.String(), token: strings.Fields(after)[0]}
	w.eventually("Gitea answers", func() bool {
		reply, err := http.Get(g.url + "/api/healthz")
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	})
	return g
}

func (g realGitea) send(t *testing.T, method, path string, header http.Header, body gh.Item) gh.Item {
	t.Helper()
	text, err := json.Marshal(body)
	require.NoError(t, err)
	request, err := http.NewRequest(method, g.url+path, bytes.NewReader(text))
	require.NoError(t, err)
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	text, err = io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.Less(t, reply.StatusCode, 300, "%s %s: %s", method, path, text)
	var decoded gh.Item
	require.NoError(t, json.Unmarshal(text, &decoded))
	return decoded
}

func giteaField(item gh.Item, object, key string) string {
	inner, _ := item[object].(map[string]any)
	text, _ := inner[key].(string)
	return text
}

// A giteaRepo is a private repository, and a user of ours who may ask about it.
type giteaRepo struct {
	*world
	server realGitea
	name   string
}

func (g realGitea) newRepo(t *testing.T, name string) *giteaRepo {
	r := &giteaRepo{world: newWorld(t), server: g, name: "acme/" + name}
	settings := gh.Item{"name": name, "private": true, "auto_init": true, "default_branch": "main"}
	g.send(t, http.MethodPost, "/api/v1/user/repos", r.authorization(), settings)
	r.configure("[[acquisition_exec.forge]]\nkind = 'gitea'\napi_url = '%s/api/v1'\nrepos = [%q]", g.url, r.name)
	r.env = append(r.env, "GITEA_TOKEN="+g.token)
	return r
}

func (r *giteaRepo) authorization() http.Header {
	return http.Header{"Authorization": {"token " + r.server.token}}
}

func (r *giteaRepo) api(method, path string, body gh.Item) gh.Item {
	r.Helper()
	return r.server.send(r.T, method, "/api/v1/repos/"+r.name+path, r.authorization(), body)
}

// commit adds a file on top of main, to main itself or to a new branch.
func (r *giteaRepo) commit(branch, path, text string) string {
	content := base64.StdEncoding.EncodeToString([]byte(text))
	reply := r.api(http.MethodPost, "/contents/"+path, gh.Item{"content": content, "new_branch": branch})
	return giteaField(reply, "commit", "sha")
}

func (r *giteaRepo) post(sha, context, state string) {
	status := gh.Item{"context": context, "state": state, "description": "it is " + state}
	r.api(http.MethodPost, "/statuses/"+sha, status)
}

func (r *giteaRepo) ci(code int, reason record.Reason, args ...string) *document.CI {
	r.Helper()
	return r.attempt(code, reason, append([]string{"ci"}, args...)...).CI
}

func TestRealGitea(t *testing.T) {
	t.Parallel()
	g := startGitea(t)
	t.Run("statuses", func(t *testing.T) { giteaStatuses(g.newRepo(t, "statuses")) })
	t.Run("protection", func(t *testing.T) { giteaProtection(g.newRepo(t, "protection")) })
	t.Run("access", func(t *testing.T) { giteaAccess(g.newRepo(t, "access")) })
	t.Run("actions", func(t *testing.T) { giteaActions(g.newRepo(t, "actions")) })
	t.Run("journey", func(t *testing.T) {
		r := g.newRepo(t, "journey")
		sha := r.commit("main", "a", "a")
		r.post(sha, "test", "pending")
		forgeJourney(newWorld(t), journeyForge{
			initFlags: []string{"--forge", "gitea", "--api-url", g.url + "/api/v1"},
			variable:  "GITEA_TOKEN",
			token:     g.token,
			repo:      r.name,
			sha:       sha,
			turnGreen: func() { r.post(sha, "test", "success") },
		})
	})
}

func giteaStatuses(r *giteaRepo) {
	sha := r.commit("main", "a", "a")
	r.ci(3, record.NoChecks, "--commit", sha)

	r.post(sha, "oldest", "failure")
	for i := range 59 {
		r.post(sha, fmt.Sprint("job-", i), "success")
	}
	combined := r.api(http.MethodGet, "/commits/"+sha+"/status?limit=100", nil)
	require.Equal(r, "success", combined["state"], "Gitea's own answer covers one page")
	found := r.ci(1, record.ChecksFailed, "--commit", sha[:7])
	assert.Equal(r, record.Gitea, found.Forge)
	assert.EqualValues(r, sha, found.Commit)
	assert.Len(r, found.Checks, 60)
	assert.Equal(r, "it is failure", found.Checks[0].Failure.Summary)

	r.post(sha, "oldest", "pending")
	r.ci(8, record.Pending, "--commit", sha)
	r.post(sha, "oldest", "skipped")
	r.ci(1, record.ChecksFailed, "--commit", sha)
	r.post(sha, "oldest", "warning")
	r.ci(1, record.ChecksFailed, "--commit", sha)
	r.post(sha, "oldest", "success")
	r.post(sha, "oldest", "skipped")
	r.ci(0, "", "--commit", sha)

	// Forgejo and older Giteas post a skipped job like this, which clears no failure either.
	skipped := gh.Item{"context": "job-0", "state": "success", "description": "Has been skipped"}
	r.api(http.MethodPost, "/statuses/"+sha, skipped)
	r.ci(3, record.Incomplete, "--commit", sha, "--require", "job-0")
	r.post(sha, "job-0", "failure")
	r.api(http.MethodPost, "/statuses/"+sha, skipped)
	r.ci(1, record.ChecksFailed, "--commit", sha)
	r.post(sha, "job-0", "success")

	// A user's status may be named like an unrelated run by chance.
	r.post(sha, "ci / lint (label)", "failure")
	r.ci(1, record.ChecksFailed, "--commit", sha)
}

func giteaProtection(r *giteaRepo) {
	r.commit("release/1", "base", "base")
	sha := r.commit("topic", "a", "a")
	r.api(http.MethodPost, "/pulls", gh.Item{"title": "t", "head": "topic", "base": "release/1"})
	r.api(http.MethodPost, "/branch_protections", gh.Item{
		"rule_name":             "release/*",
		"enable_status_check":   true,
		"status_check_contexts": []string{"lint", "ci/*"},
	})
	r.post(sha, "lint", "success")
	r.ci(0, "", "--commit", sha, "--required-by", "main")
	r.ci(3, record.Incomplete, "--commit", sha, "--required-by", "release/1")
	r.ci(3, record.Incomplete, "--commit", sha, "--required-by", "nowhere")
	r.ci(3, record.Incomplete, "--pr", "1")
	r.ci(4, record.NoAccess, "--pr", "2")

	r.post(sha, "ci/test/linux", "success")
	found := r.ci(0, "", "--pr", "1")
	assert.EqualValues(r, sha, found.Commit)
	assert.Equal(r, []string{"release/1"}, found.RequiredBy)
	assert.Len(r, found.Requirements, 2)
}

func giteaAccess(r *giteaRepo) {
	sha := r.commit("abcdef0", "a", "a")
	r.post(sha, "test", "success")
	r.ci(4, record.UnknownCommit, "--commit", "abcdef0")
	r.ci(4, record.UnknownCommit, "--commit", gh.SHA)

	r.api(http.MethodPatch, "", gh.Item{"name": "renamed"})
	assert.Equal(r, "acme/renamed", r.ci(0, "", "--commit", sha).AnsweredAs)

	r.env = append(r.env, "GITEA_TOKEN="+strings.Repeat("0", 40))
	r.ci(4, record.BadToken, "--commit", sha)
	r.env = append(r.env, "GITEA_TOKEN=")
	r.ci(4, record.NoAccess, "--commit", sha)
}

const giteaWorkflow = `name: %s
on: %s
jobs:
  job:
    runs-on: test
    steps:
      - name: Run the tests
        run: make test
`

// giteaActions has Gitea itself start the runs and post their statuses. The test reports their results as a runner.
func giteaActions(r *giteaRepo) {
	finishNextJob := r.registerRunner()
	r.commit("main", ".gitea/workflows/label.yml", fmt.Sprintf(giteaWorkflow, "Label", "pull_request_target"))
	r.commit("bot-only", "a", "a")
	r.api(http.MethodPost, "/pulls", gh.Item{"title": "t", "head": "bot-only", "base": "main"})
	finishNextJob("RESULT_SUCCESS", "labelled")
	labeler := r.ci(3, record.NoChecks, "--pr", "1").Checks[0]
	assert.Equal(r, "pull_request_target", labeler.Event)
	assert.True(r, labeler.Unrelated)
	r.ci(0, "", "--pr", "1", "--require", labeler.Name)

	sha := r.commit("tested", ".gitea/workflows/ci.yml", fmt.Sprintf(giteaWorkflow, "CI", "push"))
	finishNextJob("RESULT_FAILURE", "--- FAIL: TestA "+r.server.token)
	failed := r.ci(1, record.ChecksFailed, "--commit", sha, "--logs").Checks[0]
	assert.Equal(r, "push", failed.Event)
	assert.True(r, strings.HasPrefix(failed.URL, r.server.url+"/acme/actions/"), failed.URL)
	assert.Empty(r, failed.Failure.Unavailable)
	assert.Contains(r, failed.Failure.Log, "--- FAIL: TestA [REDACTED]")
}

func (r *giteaRepo) registerRunner() (finishNextJob func(result, log string)) {
	header := http.Header{}
	call := func(method string, body gh.Item) gh.Item {
		return r.server.send(r.T, http.MethodPost, "/api/actions/runner.v1.RunnerService/"+method, header, body)
	}
	token := r.api(http.MethodPost, "/actions/runners/registration-token", nil)["token"]
	runner := call("Register", gh.Item{"name": "test", "token": token, "labels": []string{"test"}})
	header.Set("X-Runner-UUID", giteaField(runner, "runner", "uuid"))
	header.Set("X-Runner-Token", giteaField(runner, "runner", "token"))

	return func(result, log string) {
		var task string
		for deadline := time.Now().Add(time.Minute); task == ""; time.Sleep(100 * time.Millisecond) {
			require.True(r, time.Now().Before(deadline), "Gitea started no job")
			task = giteaField(call("FetchTask", gh.Item{}), "task", "id")
		}
		now := time.Now().Format(time.RFC3339)
		call("UpdateLog", gh.Item{"taskId": task, "rows": []gh.Item{{"time": now, "content": log}}, "noMore": true})
		call("UpdateTask", gh.Item{"state": gh.Item{"id": task, "result": result, "stoppedAt": now}})
	}
}
