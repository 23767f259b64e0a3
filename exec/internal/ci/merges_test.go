package ci

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
	gh "fornax-acquire-exec/tests/fakegithub"
	gl "fornax-acquire-exec/tests/fakegitlab"
)

// These tests are of what runs for a pull request on another commit than its head.

// mergePipeline is a pipeline of !12 on a commit of its own, which began at the given minute.
func mergePipeline(id int, ref, status string, began int) gl.Pipeline {
	p := gl.Push(id, status, gl.Job(id, "integration", status))
	p.Item = p.With("source", "merge_request_event").
		With("ref", "refs/merge-requests/12/"+ref).
		With("sha", fmt.Sprintf("%040d", id)).
		With("created_at", minute(began))
	return p
}

// mergeRequest is !12, whose head was pushed at minute 10 and has a green pipeline. The first of the others is its
// head pipeline. The head is a parent of a merged result's commit, and a train has squashed it.
func mergeRequest(others ...gl.Pipeline) gl.State {
	state := pipelines(append(others, gl.Push(1, "success", gl.Job(1, "test", "success")))...)
	state.Replies = map[string]any{
		"":                          gh.Item{"only_allow_merge_if_pipeline_succeeds": true},
		"/repository/branches/main": gh.Item{"name": "main"},
		"/merge_requests/12": gh.Item{
			"sha":           gl.SHA,
			"target_branch": "main",
			"project_id":    gl.ProjectID,
			"head_pipeline": others[0].Item,
		},
		"/merge_requests/12/versions": items{
			{"id": 2, "head_commit_sha": gl.SHA, "created_at": minute(10)},
			{"id": 1, "head_commit_sha": "older", "created_at": minute(1)},
		},
	}
	var listed items
	for _, p := range state.Pipelines {
		listed = append(listed, p.Item)
		parent := "squashed"
		if p.Item["ref"] == "refs/merge-requests/12/merge" {
			parent = gl.SHA
		}
		if p.Item["sha"] != gl.SHA {
			path := fmt.Sprint("/repository/commits/", p.Item["sha"])
			state.Replies[path] = gh.Item{"parent_ids": []string{"base", parent}}
		}
	}
	state.Replies["/merge_requests/12/pipelines"] = listed
	return state
}

func TestGitLabMergeTrains(t *testing.T) {
	train := func(id int, status string) gl.Pipeline { return mergePipeline(id, "train", status, 20) }
	merged := func(id int, status string) gl.Pipeline { return mergePipeline(id, "merge", status, 20) }
	refusing := func(path string, status int, others ...gl.Pipeline) gl.State {
		state := mergeRequest(others...)
		state.Replies[path] = gh.Refusal{Status: status}
		return state
	}
	const versions, list = "/merge_requests/12/versions", "/merge_requests/12/pipelines"
	red, green := train(5, "failed"), train(6, "success")
	itsCommit := fmt.Sprint("/repository/commits/", red.Item["sha"])
	onTheHead := changed(gl.Push(9, "success"), "ref", "topic")
	inAFork := changed(changed(gl.Push(5, "failed"), "project_id", 99), "ref", "fork")
	forked := mergeRequest(merged(6, "success"))
	forked.Replies[list] = items{inAFork.Item}
	pr := Request{PullRequest: 12}
	byName := Request{PullRequest: 12, Require: []string{"integration"}}
	playGitLab(t, map[string]gitLabScenario{
		"failed":                  {mergeRequest(red), pr, record.ChecksFailed},
		"running":                 {mergeRequest(train(5, "running")), pr, record.Pending},
		"cancelled":               {mergeRequest(train(5, "canceled")), pr, record.ChecksCancelled},
		"green":                   {mergeRequest(green), byName, record.Passed},
		"green the second time":   {mergeRequest(green, red), pr, record.Passed},
		"its commit is gone":      {refusing(itsCommit, 404, red), pr, record.ChecksFailed},
		"its commit is refused":   {refusing(itsCommit, 400, red), pr, record.Incomplete},
		"of an earlier head":      {mergeRequest(mergePipeline(5, "train", "failed", 5)), pr, record.Passed},
		"the clocks disagree":     {mergeRequest(mergePipeline(5, "merge", "failed", 9)), pr, record.ChecksFailed},
		"an earlier one behind":   {mergeRequest(onTheHead, mergePipeline(5, "train", "failed", 5)), pr, record.Passed},
		"older than any head":     {mergeRequest(mergePipeline(5, "train", "failed", 0)), pr, record.Incomplete},
		"with no time":            {mergeRequest(changed(red, "created_at", nil)), pr, record.Incomplete},
		"the heads are hidden":    {refusing(versions, 403, red), pr, record.Incomplete},
		"a merge needs no heads":  {refusing(versions, 403, merged(5, "success")), byName, record.Passed},
		"the list is hidden":      {refusing(list, 403, green), pr, record.Incomplete},
		"no list, and a red head": {refusing(list, 404, red), pr, record.ChecksFailed},
		"no list, and all green":  {refusing(list, 404, green), pr, record.Passed},
		"behind a merged result":  {mergeRequest(merged(6, "success"), red), pr, record.ChecksFailed},
		"a merged result behind":  {mergeRequest(onTheHead, merged(5, "failed")), pr, record.ChecksFailed},
		"a merged result rerun":   {mergeRequest(merged(6, "success"), merged(5, "failed")), pr, record.Passed},
		"a fork's behind":         {forked, pr, record.ChecksFailed},
		"time alone is no proof":  {mergeRequest(onTheHead, green), byName, record.Incomplete},
		"a new kind of merge ref": {mergeRequest(mergePipeline(5, "novel", "failed", 20)), pr, record.ChecksFailed},
	})
}

type pullScenario struct {
	state gh.State
	want  record.Reason
}

func playPull(t *testing.T, scenarios map[string]pullScenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			server := serve(t, s.state)
			result, _ := ask(t, server, Request{PullRequest: 12})
			assert.Equal(t, s.want, result.Reason, result.Message)
			assert.Zero(t, requestsFor(server, "evil"))
		})
	}
}

func TestGitHubsTestMergeCommit(t *testing.T) {
	merge := strings.Repeat("c", 40)
	pull := gh.Item{"head": gh.Item{"sha": gh.SHA}, "base": gh.Item{"ref": "main"}, "merge_commit_sha": merge}
	jenkins := func(id int, state string) items {
		if state == "" {
			return nil
		}
		return items{gh.Status(id, "jenkins", state)}
	}
	given := func(onHead, onMerge string) gh.State {
		state := pullRequest(gh.SHA, "main", ruleRequiring("jenkins", nil))
		state.Statuses = jenkins(1, onHead)
		state.Merges = []gh.State{{Commit: merge, Statuses: jenkins(2, onMerge)}}
		state.Replies["/pulls/12"] = pull
		state.Replies["/git/commits/"+merge] = gh.Item{"parents": items{{"sha": "base"}, {"sha": gh.SHA}}}
		return state
	}
	failedBut := func(path string, reply any) gh.State {
		state := given("success", "failure")
		state.Replies[path] = reply
		return state
	}
	denied := gh.Refusal{Status: 403}
	playPull(t, map[string]pullScenario{
		"it has no checks":       {given("success", ""), record.Passed},
		"it failed":              {given("success", "failure"), record.ChecksFailed},
		"it is pending":          {given("success", "pending"), record.Pending},
		"it meets a requirement": {given("", "success"), record.Passed},
		"it is no rerun":         {given("failure", "success"), record.ChecksFailed},
		"an earlier head's":      {failedBut("/git/commits/"+merge, gh.Item{"parents": items{{}}}), record.Passed},
		"after the merge":        {failedBut("/pulls/12", pull.With("merged", true)), record.Passed},
		"it cannot be tied":      {failedBut("/git/commits/"+merge, denied), record.Incomplete},
		"it cannot be read":      {failedBut("/commits/"+merge+"/status", denied), record.Incomplete},
		"it is a path":           {failedBut("/pulls/12", pull.With("merge_commit_sha", "../evil")), record.Incomplete},
	})
}

func TestGitHubsMergeQueue(t *testing.T) {
	added := func(at int) gh.Item {
		return gh.Item{"id": at, "event": "added_to_merge_queue", "created_at": minute(at)}
	}
	removed := func(at int) gh.Item { return added(at).With("event", "removed_from_merge_queue") }
	// The head's check ran from minute 10.
	given := func(events ...gh.Item) gh.State {
		state := pullRequest(gh.SHA, "main")
		state.Runs = items{during(gh.Run(1, 1, "test", "success"), 10, 11)}
		state.Replies["/issues/12/events"] = events
		return state
	}
	timeless := given(added(5), removed(6))
	timeless.Runs = gh.Green(1)
	earlyStatus := given(added(5), removed(6))
	earlyStatus.Statuses = items{gh.Status(1, "jenkins", "success").With("created_at", minute(4))}
	denied := given()
	denied.Replies["/issues/12/events"] = gh.Refusal{Status: 403}
	noIssues := given()
	noIssues.Replies["/issues/12/events"] = gh.Refusal{Status: 410}
	playPull(t, map[string]pullScenario{
		"issues are turned off": {noIssues, record.Passed},
		"never queued":          {given(added(20).With("event", "labeled")), record.Passed},
		"queued":                {given(added(20)), record.Pending},
		"thrown out":            {given(added(20), removed(30)), record.Incomplete},
		"queued again":          {given(added(40), removed(30), added(20)), record.Pending},
		"merged":                {given(added(20), removed(30), added(31).With("event", "merged")), record.Passed},
		"an earlier head was":   {given(added(5), removed(10)), record.Passed},
		"nothing shows which":   {timeless, record.Incomplete},
		"no entry has a time":   {given(removed(6)), record.Incomplete},
		"a status came before":  {earlyStatus, record.Incomplete},
		"the events are hidden": {denied, record.Incomplete},
	})

	result, _ := ask(t, serve(t, given(added(20))), Request{PullRequest: 12, Ignore: []string{"merge queue"}})
	assert.Equal(t, record.Passed, result.Reason, "a job in the queue can ask about its own pull request")
}
