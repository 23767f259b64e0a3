package ci

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
)

// These are the replies that the real Gitea of the end-to-end tests does not give.

// askGitea serves the statuses two to a page, with no total in the header, and the other replies as they are.
func askGitea(t *testing.T, statuses items, replies map[string]any, r Request) (record.Result, *document.CI) {
	server := serve(t, gh.State{})
	server.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		request.URL.Path = strings.TrimPrefix(request.URL.Path, "/api/v1")
		page, _, _ := gh.PageOf(request, statuses, 2)
		state := gh.State{Replies: map[string]any{
			"/git/commits/" + gh.SHA[:7]:     gh.Item{"sha": gh.SHA},
			"/commits/" + gh.SHA + "/status": gh.Item{"total_count": len(page), "statuses": page},
		}}
		for path, reply := range replies {
			state.Replies[path] = reply
		}
		if strings.HasSuffix(request.URL.Path, "/statuses") {
			w.Header().Set("X-Total-Count", "1")
		}
		state.ServeHTTP(w, request)
		return true
	})
	return askWith(t, configFor(record.Forgejo, server.URL), r)
}

func giteaStatus(id int, context, status string) gh.Item {
	return gh.Item{"id": id, "context": context, "status": status}
}

func TestGiteaVerdicts(t *testing.T) {
	green := items{giteaStatus(1, "a", "success"), giteaStatus(2, "b", "success")}
	labeler := func(status string) gh.Item { return giteaStatus(3, "Label / job (pull_request_target)", status) }
	branch := func(fields gh.Item) map[string]any { return map[string]any{"/branches/main": fields} }
	everything := branch(gh.Item{"enable_status_check": true})
	badGlob := branch(gh.Item{"enable_status_check": true, "status_check_contexts": []string{"[a"}})
	patterns := slices.Repeat([]string{"a"}, 201)
	tooMany := branch(gh.Item{"enable_status_check": true, "status_check_contexts": patterns})
	combined := func(reply gh.Item) map[string]any { return map[string]any{"/commits/" + gh.SHA + "/status": reply} }
	oldSkip := giteaStatus(4, "CI / test (push)", "success").With("description", "Has been skipped")
	cancelled := giteaStatus(3, "CI / test (push)", "failure").With("description", "Has been cancelled")
	history := func(s gh.Item) map[string]any { return map[string]any{"/commits/" + gh.SHA + "/statuses": items{s}} }
	ciTest := requiring("CI / test (push)")
	byMain := Request{RequiredBy: "main"}
	for name, c := range map[string]struct {
		statuses items
		replies  map[string]any
		request  Request
		want     record.Reason
	}{
		"with no total, past a short page": {
			statuses: append(green, giteaStatus(3, "c", "failure")),
			want:     record.ChecksFailed,
		},
		"a failed labeler":        {statuses: append(green, labeler("failure")), want: record.Passed},
		"a pattern makes it fail": {append(green, labeler("failure")), everything, byMain, record.ChecksFailed},
		"and does not make proof": {items{labeler("success")}, everything, byMain, record.NoChecks},
		"a branch that is mute":   {green, branch(gh.Item{}), byMain, record.Incomplete},
		"too many patterns":       {green, tooMany, byMain, record.Incomplete},
		"a broken pattern":        {green, badGlob, byMain, record.Incomplete},
		"an older skip alone":     {items{oldSkip}, history(oldSkip), Request{}, record.NoChecks},
		"one beside a success":    {append(green, oldSkip), history(oldSkip), Request{}, record.Passed},
		"one that is required":    {append(green, oldSkip), history(oldSkip), ciTest, record.Incomplete},
		"one after a cancel":      {append(green, oldSkip), history(cancelled), Request{}, record.ChecksCancelled},
		"a cancelled job":         {statuses: append(green, cancelled), want: record.ChecksCancelled},
		"a failure that says it was skipped": {
			statuses: append(green, oldSkip.With("status", "failure")),
			want:     record.ChecksFailed,
		},
		"a skip with no history": {
			statuses: append(green, giteaStatus(3, "c", "skipped")),
			want:     record.ForgeUnavailable,
		},
		"a skip after a failure": {
			statuses: append(green, giteaStatus(4, "c", "skipped")),
			replies:  map[string]any{"/commits/" + gh.SHA + "/statuses": items{giteaStatus(3, "c", "failure")}},
			want:     record.ChecksFailed,
		},
		"a user's status is never unrelated": {
			statuses: append(green, labeler("failure").With("creator", gh.Item{"id": 1})),
			want:     record.ChecksFailed,
		},
		"an unlisted failure": {
			replies: combined(gh.Item{"state": "failure", "total_count": 0}),
			want:    record.ForgeUnavailable,
		},
		"another commit's": {replies: combined(gh.Item{"sha": "abc", "total_count": 0}), want: record.ForgeUnavailable},
	} {
		result, _ := askGitea(t, c.statuses, c.replies, c.request)
		assert.Equal(t, c.want, result.Reason, "%s: %s", name, result.Message)
	}
}

func TestGiteaNamesTheFailedStep(t *testing.T) {
	steps := items{{"name": "Check out", "conclusion": "success"}, {"name": "Test", "conclusion": "failure"}}
	failed := giteaStatus(1, "CI / job (push)", "failure").With("target_url", "/acme/api/actions/runs/1/jobs/1")
	_, found := askGitea(t, items{failed}, map[string]any{
		"/actions/runs": gh.Item{"total_count": 2, "workflow_runs": items{
			{"id": 8, "html_url": "https://git.example/acme/api/actions/runs/11"},
			{"id": 9, "html_url": "https://git.example/acme/api/actions/runs/1"},
		}},
		"/actions/runs/9/jobs": gh.Item{"total_count": 2, "jobs": items{
			{"id": 4, "html_url": "https://git.example/acme/api/actions/runs/1/jobs/0"},
			{"id": 5, "html_url": "https://git.example/acme/api/actions/runs/1/jobs/1", "steps": steps},
		}},
	}, Request{})
	assert.Equal(t, &document.CheckFailureDetail{Step: "Test"}, found.Checks[0].Failure)
}
