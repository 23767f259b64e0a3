package ci

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
	gl "fornax-acquire-exec/tests/fakegitlab"
)

func askGitLab(t *testing.T, state gl.State, r Request) (record.Result, *document.CI) {
	server := gl.New(state)
	defer server.Close()
	return askWith(t, configFor(record.GitLab, server.URL), r)
}

func pipelines(all ...gl.Pipeline) gl.State { return gl.State{Pipelines: all} }

func changed(p gl.Pipeline, key string, value any) gl.Pipeline {
	p.Item = p.With(key, value)
	return p
}

// family is a green pipeline whose trigger job started a child.
func family(child gl.Pipeline, mayFail bool) gl.State {
	child = changed(child, "source", "parent_pipeline")
	parent := gl.Push(1, "success", gl.Job(1, "build", "success"))
	parent.Triggers = items{gl.Trigger(2, "child", child.Item).With("allow_failure", mayFail)}
	return pipelines(parent, child)
}

type gitLabScenario struct {
	state   gl.State
	request Request
	want    record.Reason
}

func playGitLab(t *testing.T, scenarios map[string]gitLabScenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			result, _ := askGitLab(t, s.state, s.request)
			assert.Equal(t, s.want, result.Reason, result.Message)
		})
	}
}

func TestGitLabJobs(t *testing.T) {
	ok := gl.Job(1, "test", "success")
	beside := func(pipeline, job string, mayFail bool) gl.State {
		return pipelines(gl.Push(1, pipeline, ok, gl.Job(2, "other", job).With("allow_failure", mayFail)))
	}
	retried := func(pipeline, retry string) gl.State {
		return pipelines(gl.Push(1, pipeline, gl.Job(1, "test", "failed"), gl.Job(2, "test", retry)))
	}
	long := gl.Push(1, "success", gl.Job(1, "oldest", "failed"))
	for id := 2; id <= 250; id++ {
		long.Jobs = append(long.Jobs, gl.Job(id, fmt.Sprint("job-", id), "success"))
	}
	onlyAllowed := gl.Push(1, "success", gl.Job(1, "test", "failed").With("allow_failure", true))
	var plain Request
	playGitLab(t, map[string]gitLabScenario{
		"no pipeline":           {pipelines(), plain, record.NoChecks},
		"green":                 {beside("success", "skipped", false), plain, record.Passed},
		"failed":                {beside("failed", "failed", false), plain, record.ChecksFailed},
		"failed while running":  {beside("running", "failed", false), plain, record.ChecksFailed},
		"canceled":              {beside("canceled", "canceled", false), plain, record.ChecksCancelled},
		"running":               {beside("running", "created", false), plain, record.Pending},
		"a new word":            {beside("success", "splendid", false), plain, record.Incomplete},
		"allowed to fail":       {beside("success", "failed", true), plain, record.Passed},
		"allowed, but required": {beside("success", "failed", true), requiring("other"), record.ChecksFailed},
		"only allowed failures": {pipelines(onlyAllowed), plain, record.NoChecks},
		"optional manual job":   {beside("success", "manual", true), plain, record.Passed},
		"blocking manual job":   {beside("manual", "manual", false), plain, record.Pending},
		"required manual job":   {beside("success", "manual", true), requiring("other"), record.Pending},
		"leaves itself out":     {beside("running", "running", false), ignoring("other"), record.Passed},
		"retried":               {retried("success", "success"), plain, record.Passed},
		"being retried":         {retried("running", "pending"), plain, record.Pending},
		"failed again":          {retried("failed", "failed"), plain, record.ChecksFailed},
		"a broken config":       {pipelines(gl.Push(1, "failed")), plain, record.ChecksFailed},
		"[skip ci]":             {pipelines(gl.Push(1, "skipped")), plain, record.NoChecks},
		"on the last page":      {pipelines(long), plain, record.ChecksFailed},
		"with no totals":        {gl.State{Pipelines: []gl.Pipeline{long}, NoTotals: true}, plain, record.ChecksFailed},
		"an unknown commit":     {pipelines(), Request{Commit: "abcdef0"}, record.UnknownCommit},
	})
}

func TestGitLabPipelines(t *testing.T) {
	red := gl.Push(5, "failed", gl.Job(5, "test", "failed"))
	green := gl.Push(6, "success", gl.Job(6, "test", "success"))
	without := gl.Push(6, "success", gl.Job(6, "lint", "success"))
	running := gl.Push(5, "running", gl.Job(5, "test", "running"))
	middle := green
	middle.Triggers = items{gl.Trigger(7, "grandchild", red.Item)}
	deep := family(middle, false)
	deep.Pipelines = append(deep.Pipelines, changed(red, "source", "parent_pipeline"))
	onlyTriggers := family(gl.Push(5, "skipped"), false)
	onlyTriggers.Pipelines[0].Jobs = nil
	unreadable := family(green, false)
	unreadable.Pipelines = unreadable.Pipelines[:1]
	loop := green
	loop.Triggers = items{gl.Trigger(7, "again", green.Item)}
	external := pipelines(changed(gl.Push(5, "success"), "source", "external"))
	external.Replies = map[string]any{"/repository/commits/" + gl.SHA + "/statuses": items{
		gl.Job(1, "jenkins", "success").With("pipeline_id", 5),
		gl.Job(2, "elsewhere", "success").With("pipeline_id", 4),
	}}
	var plain Request
	playGitLab(t, map[string]gitLabScenario{
		"run again":              {pipelines(red, green), plain, record.Passed},
		"again, without the job": {pipelines(red, without), plain, record.ChecksFailed},
		"on another ref":         {pipelines(red, changed(green, "ref", "other")), plain, record.ChecksFailed},
		"a schedule alone":       {pipelines(changed(green, "source", "schedule")), plain, record.NoChecks},
		"a schedule failed":      {pipelines(changed(red, "source", "schedule"), green), plain, record.ChecksFailed},
		"a chat command failed":  {pipelines(changed(red, "source", "chat"), green), plain, record.Passed},
		"a green child":          {family(green, false), requiring("test"), record.Passed},
		"a failed child":         {family(red, false), plain, record.ChecksFailed},
		"a running child":        {family(running, false), plain, record.Pending},
		"a child that may fail":  {family(red, true), plain, record.Passed},
		"a failed grandchild":    {deep, plain, record.ChecksFailed},
		"a trigger is no proof":  {onlyTriggers, plain, record.NoChecks},
		"an unreadable child":    {unreadable, plain, record.Incomplete},
		"a loop":                 {pipelines(loop), plain, record.Passed},
		"another CI's status":    {external, requiring("jenkins"), record.Passed},
		"another pipeline's":     {external, requiring("elsewhere"), record.Incomplete},
	})
}

func TestGitLabsDanglingPipelinesDoNotCount(t *testing.T) {
	red := gl.Push(5, "failed", gl.Job(5, "scan", "failed"))
	green := gl.Push(6, "success", gl.Job(6, "test", "success"))
	for _, source := range []string{
		"webide", "ondemand_dast_scan", "ondemand_dast_validation", "security_orchestration_policy",
		"container_registry_push", "duo_workflow", "pipeline_execution_policy_schedule",
		"dependency_management_security_update",
	} {
		failed := pipelines(changed(red, "source", source), green)
		playGitLab(t, map[string]gitLabScenario{
			source + " failed":      {failed, Request{}, record.Passed},
			source + " is required": {failed, requiring("scan"), record.ChecksFailed},
			source + " alone":       {pipelines(changed(green, "source", source)), Request{}, record.NoChecks},
		})
	}
}

func TestGitLabStatusesThatJoinedAPipeline(t *testing.T) {
	joined := func(id int, status string) gl.Pipeline {
		p := gl.Push(id, status, gl.Job(id, "test", "success"))
		p.Statuses = items{gl.Status(100+id, "jenkins", status)}
		return p
	}
	refusing := func(status int, all ...gl.Pipeline) gl.State {
		state := pipelines(all...)
		state.Replies = map[string]any{"/repository/commits/" + gl.SHA + "/statuses": gh.Refusal{Status: status}}
		return state
	}
	good, bad := joined(2, "success"), joined(1, "failed")
	red := gl.Push(1, "failed", gl.Job(1, "test", "failed"))
	without := gl.Push(2, "success", gl.Job(2, "test", "success"))
	jenkins := requiring("jenkins")
	var plain Request
	playGitLab(t, map[string]gitLabScenario{
		"required":                  {pipelines(good), jenkins, record.Passed},
		"posted again":              {pipelines(bad, good), jenkins, record.Passed},
		"a new pipeline without it": {pipelines(bad, without), plain, record.ChecksFailed},
		"hidden":                    {refusing(401, good), plain, record.Passed},
		"hidden, and required":      {refusing(401, good), jenkins, record.Incomplete},
		"hidden, and failed before": {refusing(401, bad, without), plain, record.ChecksFailed},
		"hidden, and a job rerun":   {refusing(401, red, without), plain, record.Passed},
		"the list is broken":        {refusing(400, good), plain, record.Incomplete},
	})

	_, found := askGitLab(t, pipelines(gl.Push(1, "success", gl.Status(1, "job", "success"))), plain)
	assert.Len(t, found.Checks, 2, "a job in a stage named external is listed once")
}

func TestGitLabTriggerWhosePipelineIsGone(t *testing.T) {
	with := func(trigger gh.Item) gl.State {
		parent := gl.Push(1, "success", gl.Job(1, "build", "success"))
		parent.Triggers = items{trigger}
		return pipelines(parent)
	}
	gone := gl.Trigger(2, "child", nil)
	playGitLab(t, map[string]gitLabScenario{
		"it may have failed": {with(gone), Request{}, record.Incomplete},
		"it is allowed to":   {with(gone.With("allow_failure", true)), Request{}, record.Passed},
		"it started none":    {with(gone.With("status", "skipped")), Request{}, record.Passed},
	})
}

func TestGitLabIsNotAskedAboutAnotherProject(t *testing.T) {
	server := gl.New(family(changed(gl.Push(5, "failed"), "project_id", 99), false))
	defer server.Close()
	result, _ := askWith(t, configFor(record.GitLab, server.URL), Request{})
	assert.Equal(t, record.ChecksFailed, result.Reason)
	assert.Zero(t, requestsFor(server, "/pipelines/5"))
	assert.Equal(t, len(server.Requests()), requestsFor(server, "/projects/acme%2Fbackend%2Fapi"))
}

func TestGitLabMergeRequestsAndRules(t *testing.T) {
	merged := strings.Repeat("c", 40)
	green := gl.Push(1, "success", gl.Job(1, "test", "success"))
	red := gl.Push(2, "failed", gl.Job(2, "test", "failed"))
	redMerge := changed(changed(red, "sha", merged), "ref", "refs/merge-requests/12/merge")
	oldMerge := changed(redMerge, "created_at", minute(5))
	request := func(mustSucceed any, head gl.Pipeline, parent string, listed ...gl.Pipeline) gl.State {
		state := pipelines(listed...)
		state.Replies = map[string]any{
			"":                              gh.Item{"only_allow_merge_if_pipeline_succeeds": mustSucceed},
			"/repository/branches/rel%2F1":  gh.Item{"name": "rel/1"},
			"/repository/commits/" + merged: gh.Item{"id": merged, "parent_ids": []string{"base", parent}},
			"/merge_requests/12/pipelines":  items{head.Item},
			"/merge_requests/12/versions": items{
				{"id": 2, "head_commit_sha": gl.SHA, "created_at": minute(10)},
				{"id": 1, "head_commit_sha": "older", "created_at": minute(0)},
			},
			"/merge_requests/12": gh.Item{
				"sha":           gl.SHA,
				"target_branch": "rel/1",
				"project_id":    gl.ProjectID,
				"head_pipeline": head.Item,
			},
		}
		return state
	}
	pr := Request{PullRequest: 12}
	scheduled := changed(green, "source", "schedule")
	skipped := gl.Push(3, "skipped")
	byName := Request{PullRequest: 12, Require: []string{"test"}}
	playGitLab(t, map[string]gitLabScenario{
		"green":                    {request(true, green, "", green), pr, record.Passed},
		"its settings are hidden":  {request(nil, green, "", green), pr, record.Incomplete},
		"its merged result failed": {request(true, redMerge, gl.SHA, green, redMerge), pr, record.ChecksFailed},
		"an earlier head's did":    {request(true, oldMerge, "older", green, oldMerge), pr, record.Passed},
		"it failed in the fork":    {request(true, changed(red, "project_id", 99), "", green), pr, record.ChecksFailed},
		"a pipeline is required":   {request(true, skipped, "", skipped, scheduled), byName, record.Incomplete},
		"no pipeline is required":  {request(false, skipped, "", skipped, scheduled), byName, record.Passed},
		"no such branch":           {request(true, green, "", green), Request{RequiredBy: "x"}, record.Incomplete},
	})
}

func TestGitLabSaysWhyAJobFailed(t *testing.T) {
	state := pipelines(gl.Push(1, "failed", gl.Job(9, "unit", "failed").With("failure_reason", "script_failure")))
	state.Replies = map[string]any{"/jobs/9/trace": "\x1b[0K\x1b[31;1mERROR: exit code 1\x1b[0;m\r\n"}
	_, found := askGitLab(t, state, Request{Logs: true})
	require.Len(t, found.Checks, 2)
	want := &document.CheckFailureDetail{Step: "test", Summary: "script_failure", Log: "ERROR: exit code 1\n"}
	assert.Equal(t, want, found.Checks[1].Failure)
	assert.Equal(t, "push", found.Checks[1].Event)
}

func TestGitLabsLimits(t *testing.T) {
	var many, large gl.State
	for id := 1; id <= 501; id++ {
		many.Pipelines = append(many.Pipelines, gl.Push(id, "success"))
	}
	large.Replies = map[string]any{}
	var jobs items
	for id := range 7000 {
		jobs = append(jobs, gh.Item{"id": id, "status": "success"})
	}
	for id := 1; id <= 3; id++ {
		large.Pipelines = append(large.Pipelines, gl.Push(id, "success"))
		large.Replies[fmt.Sprintf("/pipelines/%d/jobs", id)] = jobs
	}
	for _, state := range []gl.State{many, large} {
		result, _ := askGitLab(t, state, Request{})
		assert.Equal(t, record.Incomplete, result.Reason)
		assert.Contains(t, result.Message, "past the limit of 500 pipelines or 20000 jobs")
	}
}

func TestGitLabFaults(t *testing.T) {
	state := pipelines(gl.Push(1, "success", gl.Job(1, "test", "success")))
	const other = `[{"id": 1, "sha": "abc", "status": "success"}]`
	for name, c := range map[string]struct {
		intercept gh.Interceptor
		want      record.Reason
	}{
		"bad token":        {failing("", 9, 401, "{}"), record.BadToken},
		"hidden project":   {failing("", 9, 404, "{}"), record.NoAccess},
		"rate limit":       {failing("/jobs", 9, 429, "Retry later", "Retry-After", "3600"), record.RateLimited},
		"down":             {failing("/pipelines?", 9, 503, ""), record.ForgeUnavailable},
		"a sign-in page":   {failing("/pipelines?", 9, 200, "<html>"), record.ForgeUnavailable},
		"another commit's": {failing("/pipelines?", 9, 200, other), record.ForgeUnavailable},
		"jobs denied":      {failing("/jobs", 9, 403, "{}"), record.Incomplete},
		"triggers denied":  {failing("/bridges", 9, 404, "{}"), record.Incomplete},
	} {
		server := serve(t, gh.State{})
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			return c.intercept(w, r) || state.Answer(w, r)
		})
		result, _ := askWith(t, configFor(record.GitLab, server.URL), Request{})
		assert.Equal(t, c.want, result.Reason, "%s: %s", name, result.Message)
	}
}

func TestOnlyGitHubAndFornaxRefuseASHA256(t *testing.T) {
	sha := strings.Repeat("ab", 32)
	state := pipelines(changed(gl.Push(1, "success", gl.Job(1, "test", "success")), "sha", sha))
	state.Replies = map[string]any{"/repository/commits/" + sha: gh.Item{"id": sha}}
	result, found := askGitLab(t, state, Request{Commit: sha})
	require.Equal(t, record.Passed, result.Reason, result.Message)
	assert.EqualValues(t, sha, found.Commit)

	const unused = "https://forge.invalid" // Decide makes no connection
	_, err := Decide(configFor(record.Gitea, unused), Request{Commit: sha})
	assert.NoError(t, err)
	_, err = Decide(configFor(record.GitHub, unused), Request{Commit: sha})
	assert.ErrorContains(t, err, "7 to 40")
	_, err = Decide(configFor(record.GitLab, unused), Request{Commit: sha, SHA1Only: true})
	assert.ErrorContains(t, err, "7 to 40")
}
