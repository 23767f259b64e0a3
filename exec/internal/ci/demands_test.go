package ci

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
)

func ruleRequiring(name string, app any) gh.Item {
	checks := items{{"context": name, "integration_id": app}}
	return gh.Item{"type": "required_status_checks", "parameters": gh.Item{"required_status_checks": checks}}
}

func withRules(rules ...gh.Item) map[string]any {
	return map[string]any{
		"/branches/main":       gh.Item{"name": "main", "protected": false},
		"/rules/branches/main": append(items{}, rules...),
	}
}

func withBranch(branch gh.Item) map[string]any {
	replies := withRules()
	replies["/branches/main"] = branch
	return replies
}

func withProtection(required gh.Item) map[string]any {
	return withBranch(gh.Item{"protected": true, "protection": gh.Item{"required_status_checks": required}})
}

func TestRequiredByABranch(t *testing.T) {
	given := func(replies map[string]any, want record.Reason, ignored ...string) scenario {
		return scenario{
			runs: items{
				gh.Run(1, 1, "test", "success"),
				gh.Run(2, 1, "docs", "skipped"),
				gh.Run(3, 3, "title", "failure"),
			},
			statuses: items{gh.Status(1, "Legacy", "success")},
			workflows: items{
				gh.Workflow(1, 1, "success").With("path", "acme/ci/.github/workflows/ci.yml@main"),
				gh.Workflow(3, 3, "failure").With("event", "pull_request_target"),
			},
			replies: replies,
			request: Request{RequiredBy: "main", Ignore: ignored},
			want:    want,
		}
	}
	workflowRule := func(path string) gh.Item {
		return gh.Item{"type": "workflows", "parameters": gh.Item{"workflows": items{{"path": path}}}}
	}
	novel := gh.Item{"type": "merge_queue", "parameters": gh.Item{"workflows": 7}}
	pinned := func(app int) gh.Item { return gh.Item{"checks": items{{"context": "test", "app_id": app}}} }
	hidden := withBranch(gh.Item{"protected": true})
	forAdmins := withBranch(gh.Item{"protected": true})
	forAdmins["/branches/main/protection"] = gh.Item{"required_status_checks": gh.Item{"contexts": []string{"title"}}}
	noRulesets := withRules()
	delete(noRulesets, "/rules/branches/main")
	renamed := withBranch(gh.Item{"name": "new/trunk", "protected": false})
	renamed["/rules/branches/new%2Ftrunk"] = items{ruleRequiring("deploy", nil)}
	self := given(withRules(ruleRequiring("gate", nil)), record.Passed, "gate")
	self.runs = append(self.runs, gh.Run(9, 1, "gate", "in_progress"))
	failedSince := given(withRules(ruleRequiring("test", nil)), record.Incomplete, "test")
	failedSince.runs = append(failedSince.runs, gh.Run(9, 1, "test", "failure"))
	saysNothing := gh.Item{"type": "workflows", "parameters": gh.Item{}}
	tooMany := gh.Item{"contexts": slices.Repeat([]string{"test"}, maxRequirements+1)}

	play(t, map[string]scenario{
		"ignored, and failed since": failedSince,
		"a rule with no type":       given(withRules(gh.Item{}), record.Incomplete),
		"a rule that says nothing":  given(withRules(saysNothing), record.Incomplete),
		"too many":                  given(withProtection(tooMany), record.Incomplete),
		"no rules":                  given(withRules(), record.Passed),
		"met, beside a novel rule":  given(withRules(novel, ruleRequiring("test", 1)), record.Passed),
		"missing, after one":        given(withRules(novel, ruleRequiring("deploy", nil)), record.Incomplete),
		"from another app":          given(withRules(ruleRequiring("test", 2)), record.Incomplete),
		"a status":                  given(withRules(ruleRequiring("legacy", nil)), record.Passed),
		"a status shows no app":     given(withRules(ruleRequiring("Legacy", 1)), record.Incomplete),
		"a workflow is not a check": given(withRules(ruleRequiring("workflow-1", nil)), record.Incomplete),
		"an unrelated run counts":   given(withRules(ruleRequiring("title", nil)), record.ChecksFailed),
		"skipped":                   given(withRules(ruleRequiring("docs", nil)), record.Incomplete),
		"skipped and excused":       given(withRules(ruleRequiring("docs", nil)), record.Passed, "docs"),
		"failed and ignored":        given(withRules(ruleRequiring("title", nil)), record.Incomplete, "title"),
		"missing and ignored":       given(withRules(ruleRequiring("deploy", nil)), record.Incomplete, "deploy"),
		"the asking job":            self,
		"a workflow":                given(withRules(workflowRule(".github/workflows/ci.yml")), record.Passed),
		"a missing workflow":        given(withRules(workflowRule(".github/workflows/i.yml")), record.Incomplete),
		"a rule with no parameters": given(withRules(gh.Item{"type": "required_status_checks"}), record.Incomplete),
		"protection, by its app":    given(withProtection(pinned(1)), record.Passed),
		"protection, by any app":    given(withProtection(pinned(-1)), record.Passed),
		"protection, another app":   given(withProtection(pinned(2)), record.Incomplete),
		"protection, older form":    given(withProtection(gh.Item{"contexts": []string{"deploy"}}), record.Incomplete),
		"protection is hidden":      given(hidden, record.Incomplete),
		"protection, as an admin":   given(forAdmins, record.ChecksFailed),
		"rulesets cannot be read":   given(noRulesets, record.Incomplete),
		"no such branch":            given(nil, record.Incomplete),
		"a renamed branch":          given(renamed, record.Incomplete),
	})
}

func TestOnlyTheFreePlansRefusalMeansNoRules(t *testing.T) {
	const upgrade = "Upgrade to GitHub Pro or make this repository public to enable this feature."
	free := gh.Refusal{Status: http.StatusForbidden, Message: upgrade}
	notFound := gh.Refusal{Status: http.StatusNotFound, Message: upgrade}
	denied := gh.Refusal{Status: http.StatusForbidden, Message: "Resource not accessible by integration"}
	given := func(path string, refusal gh.Refusal, want record.Reason) scenario {
		replies := withBranch(gh.Item{"protected": true})
		replies["/branches/main/protection"] = gh.Item{}
		replies[path] = refusal
		return scenario{runs: gh.Green(1), replies: replies, request: Request{RequiredBy: "main"}, want: want}
	}
	play(t, map[string]scenario{
		"rulesets":          given("/rules/branches/main", free, record.Passed),
		"protection":        given("/branches/main/protection", free, record.Passed),
		"rulesets denied":   given("/rules/branches/main", denied, record.Incomplete),
		"protection denied": given("/branches/main/protection", denied, record.Incomplete),
		"another status":    given("/rules/branches/main", notFound, record.Incomplete),
		"the branch itself": given("/branches/main", free, record.Incomplete),
		"a list of checks":  given("/actions/runs", free, record.Incomplete),
	})
}

func TestEveryRequestToGitHubNamesOneVersion(t *testing.T) {
	state := pullRequest(gh.SHA, "main")
	state.Runs = items{gh.Run(7, 1, "test", "failure")}
	state.Replies["/actions/jobs/7"] = gh.Item{"id": 7}
	server := serve(t, state)
	result, _ := ask(t, server, Request{PullRequest: 12, Logs: true})
	assert.Equal(t, record.ChecksFailed, result.Reason)
	for _, part := range []string{"/check-runs", "/actions/runs", "/rules/", "/logs"} {
		assert.NotZero(t, requestsFor(server, part), part)
	}
	for _, r := range server.Requests() {
		assert.Equal(t, []string{"2022-11-28"}, r.Header.Values("X-GitHub-Api-Version"), r.URL.Path)
	}
}

func TestRulesOnALaterPageBind(t *testing.T) {
	server := serve(t, gh.State{Runs: gh.Green(1), Replies: withRules(ruleRequiring("deploy", nil))})
	const firstPage = `[{"type": "creation"}, {"type": "update"}, {"type": "deletion"}]`
	server.Intercept(failing("rules/branches/main?page=1", 9, 200, firstPage, "Link", `<x>; rel="next"`))
	result, found := ask(t, server, Request{RequiredBy: "main"})
	assert.Equal(t, "required, but missing or skipped: deploy", result.Message)
	assert.Equal(t, []document.Requirement{{Kind: document.RequiredCheck, Name: "deploy"}}, found.Requirements)
}

func pullRequest(sha, base string, rules ...gh.Item) gh.State {
	replies := withRules(rules...)
	head := gh.Item{"sha": sha, "repo": gh.Item{"full_name": "evil/api", "url": "https://evil.example"}}
	replies["/pulls/12"] = gh.Item{"head": head, "base": gh.Item{"ref": base}}
	return gh.State{Runs: gh.Green(1), Replies: replies}
}

func TestPullRequests(t *testing.T) {
	for name, c := range map[string]struct {
		state gh.State
		want  record.Reason
	}{
		"green":                   {pullRequest(gh.SHA, "main"), record.Passed},
		"its base wants more":     {pullRequest(gh.SHA, "main", ruleRequiring("deploy", nil)), record.Incomplete},
		"a head that is a path":   {pullRequest("../../evil/api/commits/main", "main"), record.BadCommit},
		"a head that is not ours": {pullRequest(strings.Repeat("a", 40), "main"), record.UnknownCommit},
		"a base that is a path":   {pullRequest(gh.SHA, "../../evil"), record.Incomplete},
		"no base":                 {pullRequest(gh.SHA, ""), record.Incomplete},
		"no such pull request":    {gh.State{}, record.NoAccess},
	} {
		server := serve(t, c.state)
		result, found := ask(t, server, Request{PullRequest: 12})
		assert.Equal(t, c.want, result.Reason, "%s: %s", name, result.Message)
		assert.Equal(t, 12, found.PullRequest)
		assert.Zero(t, requestsFor(server, "evil"), name)
	}
}

func TestWaitingFollowsAPullRequestsHead(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	t.Parallel()
	pushed := strings.Repeat("b", 40)
	next := pullRequest(pushed, "main")
	next.Commit = pushed
	server := serve(t, pullRequest(gh.SHA, "main"))
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "/rules/") { // the last request of the first poll
			server.Set(next)
		}
		return false
	})
	result, found := ask(t, server, Request{PullRequest: 12, Wait: time.Minute})
	assert.Equal(t, record.Passed, result.Reason)
	assert.EqualValues(t, pushed, found.Commit)
	assert.Equal(t, 3, found.Polls, "the old head's green does not confirm the new one's")
	assert.Equal(t, 1, requestsFor(server, "/rules/"))
}
