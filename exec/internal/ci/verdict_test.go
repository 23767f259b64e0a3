package ci

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
)

// A scenario is what GitHub says, what the user asks, and the right answer.
type scenario struct {
	runs      items
	statuses  items
	workflows items
	replies   map[string]any
	request   Request
	want      record.Reason
}

func (s scenario) ask(t *testing.T) (record.Result, *document.CI) {
	state := gh.State{Runs: s.runs, Statuses: s.statuses, Workflows: s.workflows, Replies: s.replies}
	return ask(t, serve(t, state), s.request)
}

func play(t *testing.T, scenarios map[string]scenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			result, _ := s.ask(t)
			assert.Equal(t, s.want, result.Reason, result.Message)
		})
	}
}

func minute(n int) string { return fmt.Sprintf("2026-01-01T00:%02d:00Z", n) }

func during(run gh.Item, from, to int) gh.Item {
	return run.With("started_at", minute(from)).With("completed_at", minute(to))
}

func requiring(names ...string) Request { return Request{Require: names} }
func ignoring(names ...string) Request  { return Request{Ignore: names} }

func TestVerdicts(t *testing.T) {
	ok := gh.Run(1, 1, "test", "success")
	beside := func(word string) items { return items{ok, gh.Run(2, 1, "other", word)} }
	var statuses items
	for i := range 150 {
		statuses = append(statuses, gh.Status(i, fmt.Sprint(i), "success"))
	}
	running := items{gh.Workflow(1, 1, "in_progress")}
	play(t, map[string]scenario{
		"nothing":                          {want: record.NoChecks},
		"a success that has not completed": {runs: items{ok.With("status", "success")}, want: record.Incomplete},
		"only skipped": {
			runs:      items{gh.Run(1, 1, "a", "skipped")},
			workflows: items{gh.Workflow(1, 1, "success")},
			want:      record.NoChecks,
		},
		"skipped beside": {runs: beside("neutral"), want: record.Passed},
		"cancelled":      {runs: beside("cancelled"), want: record.ChecksCancelled},
		"a new word":     {runs: beside("splendid"), want: record.Incomplete},
		"failure while pending": {
			runs: items{gh.Run(1, 1, "a", "queued"), gh.Run(2, 1, "b", "timed_out")},
			want: record.ChecksFailed,
		},
		"failure on the last page": {
			runs: append(gh.Green(1000), gh.Run(2000, 1, "z", "failure")),
			want: record.ChecksFailed,
		},
		"status on the second page": {
			statuses: append(statuses, gh.Status(999, "z", "error")),
			want:     record.ChecksFailed,
		},
		"statuses alone": {statuses: statuses, want: record.Passed},
		"broken workflow": {
			runs:      items{ok},
			workflows: items{gh.Workflow(5, 5, "startup_failure")},
			want:      record.ChecksFailed,
		},
		"unapproved workflow": {
			runs:      items{ok},
			workflows: items{gh.Workflow(5, 5, "action_required")},
			want:      record.Pending,
		},
		"required":             {runs: beside("skipped"), request: requiring("test"), want: record.Passed},
		"required but skipped": {runs: beside("skipped"), request: requiring("other"), want: record.Incomplete},
		"required but missing": {runs: beside("success"), request: requiring("deploy"), want: record.Incomplete},
		"asks about itself":    {runs: beside("in_progress"), workflows: running, want: record.Pending},
		"leaves itself out": {
			runs:      beside("in_progress"),
			workflows: running,
			request:   ignoring("other"),
			want:      record.Passed,
		},
	})
}

func TestEvents(t *testing.T) {
	alone := func(event, word string, request Request, want record.Reason) scenario {
		return scenario{
			runs:      items{gh.Run(2, 2, "bot", word)},
			workflows: items{gh.Workflow(2, 2, word).With("event", event)},
			request:   request,
			want:      want,
		}
	}
	besideGreen := func(event, word string, request Request, want record.Reason) scenario {
		s := alone(event, word, request, want)
		s.runs = append(s.runs, gh.Run(1, 1, "test", "success"))
		s.workflows = append(s.workflows, gh.Workflow(1, 1, "success"))
		return s
	}
	var plain Request
	play(t, map[string]scenario{
		"only an issues bot":           alone("issues", "success", plain, record.NoChecks),
		"only a labeler":               alone("pull_request_target", "success", plain, record.NoChecks),
		"only a schedule":              alone("schedule", "success", plain, record.NoChecks),
		"only a new kind of event":     alone("teleport", "success", plain, record.NoChecks),
		"a pull request":               alone("pull_request", "success", plain, record.Passed),
		"a bot required by name":       alone("issues", "success", requiring("bot"), record.Passed),
		"a bot's workflow required":    alone("issues", "success", requiring("workflow-2"), record.Passed),
		"a schedule required by name":  alone("schedule", "success", requiring("bot"), record.Passed),
		"a comment's run failed":       besideGreen("issue_comment", "failure", plain, record.Passed),
		"a comment's run is going":     besideGreen("issue_comment", "in_progress", plain, record.Passed),
		"a required bot failed":        besideGreen("issue_comment", "failure", requiring("bot"), record.ChecksFailed),
		"a schedule failed":            besideGreen("schedule", "failure", plain, record.ChecksFailed),
		"a new kind of event failed":   besideGreen("teleport", "failure", plain, record.ChecksFailed),
		"a schedule passed beside one": besideGreen("schedule", "success", plain, record.Passed),
	})

	_, found := besideGreen("issue_comment", "failure", plain, "").ask(t)
	require.Len(t, found.Checks, 4)
	for _, check := range found.Checks {
		assert.Equal(t, check.Event == "issue_comment", check.Unrelated, check.Name)
		assert.Contains(t, []string{"push", "issue_comment"}, check.Event)
	}
}

func TestReruns(t *testing.T) {
	first := gh.Workflow(1, 1, "success")
	second := gh.Workflow(2, 1, "success")
	twice := func(old, newer string, firstRun, secondRun gh.Item, want record.Reason) scenario {
		return scenario{
			runs:      items{gh.Run(1, 1, "test", old), gh.Run(2, 2, "test", newer), gh.Run(3, 2, "lint", "success")},
			workflows: items{firstRun, secondRun},
			want:      want,
		}
	}
	fork := func(run gh.Item, id int) gh.Item { return run.With("head_repository", gh.Item{"id": id}) }
	into := func(run gh.Item, base string) gh.Item {
		return run.With("event", "pull_request").With("pull_requests", items{{"base": gh.Item{"ref": base}}})
	}
	failed := gh.Workflow(1, 1, "failure")
	going := gh.Workflow(2, 1, "in_progress")
	gate := gh.Run(8, 2, "gate", "in_progress")
	lint := gh.Run(9, 2, "lint", "success")
	play(t, map[string]scenario{
		"newer run":        twice("failure", "success", failed, second, record.Passed),
		"another workflow": twice("failure", "success", first, gh.Workflow(2, 2, "success"), record.ChecksFailed),
		"another branch":   twice("failure", "success", first, second.With("head_branch", "b"), record.ChecksFailed),
		"another fork":     twice("failure", "success", fork(failed, 1), fork(second, 2), record.ChecksFailed),
		"another base":     twice("failure", "success", into(failed, "a"), into(second, "b"), record.ChecksFailed),
		"then skipped":     twice("failure", "skipped", failed, second, record.ChecksFailed),
		"then neutral":     twice("failure", "neutral", failed, second, record.ChecksFailed),
		"then queued":      twice("failure", "queued", failed, going, record.Pending),
		"still queued":     twice("queued", "success", first, second, record.Pending),
		"cancelled, rerun": twice("cancelled", "success", failed, second, record.Passed),
		"cancelled, skip":  twice("cancelled", "skipped", failed, second, record.ChecksCancelled),
		"namesake alongside": {
			runs: items{during(gh.Run(1, 1, "test", "failure"), 0, 5), during(gh.Run(2, 1, "test", "success"), 0, 5)},
			want: record.ChecksFailed,
		},
		"a matrix cut short has another name": {
			runs:      items{gh.Run(1, 1, "test (${{ matrix.os }})", "cancelled"), gh.Run(2, 2, "test (a)", "success")},
			workflows: items{gh.Workflow(1, 1, "cancelled"), second},
			want:      record.Passed,
		},
		"the newer run lacks the job": {
			runs:      items{gh.Run(1, 1, "test", "failure"), lint},
			workflows: items{failed, second},
			want:      record.ChecksFailed,
		},
		"the newer run is not yet there": {
			runs:      items{gh.Run(1, 1, "test", "failure")},
			workflows: items{failed, gh.Workflow(2, 1, "queued")},
			want:      record.Pending,
		},
		"the asking job's run is not yet there": {
			runs:      items{gh.Run(1, 1, "test", "failure"), gate, lint},
			workflows: items{failed, going},
			request:   ignoring("gate"),
			want:      record.Pending,
		},
		"the asking job's run has got there": {
			runs:      items{gh.Run(1, 1, "test", "failure"), gh.Run(2, 2, "test", "success"), gate},
			workflows: items{failed, going},
			request:   ignoring("gate"),
			want:      record.Passed,
		},
		"the asking job's run replaced one that never started": {
			runs:      items{gate, lint},
			workflows: items{gh.Workflow(1, 1, "cancelled"), going},
			request:   ignoring("gate"),
			want:      record.Passed,
		},
		"a failed run that its jobs do not explain": {
			runs:      items{gh.Run(1, 1, "lint", "success"), gate, lint},
			workflows: items{failed, going},
			request:   ignoring("gate"),
			want:      record.Pending,
		},
	})
}

func TestAttempts(t *testing.T) {
	attempt2 := func(word string) items {
		return items{gh.Workflow(1, 1, word).With("run_attempt", 2).With("run_started_at", minute(10))}
	}
	jobs := func(attempts ...int) map[string]any {
		var listed items
		for i, attempt := range attempts {
			address := fmt.Sprint("https://api.example/check-runs/", i+1)
			listed = append(listed, gh.Item{"id": 100 + i, "check_run_url": address, "run_attempt": attempt})
		}
		return map[string]any{"/actions/runs/1/jobs": gh.Item{"total_count": len(listed), "jobs": listed}}
	}
	untimed := gh.Run(1, 1, "test", "failure")
	old := during(untimed, 0, 5)
	between := during(gh.Run(2, 2, "test", "failure"), 6, 8)
	other := during(gh.Run(2, 1, "test (new name)", "success"), 11, 15)
	play(t, map[string]scenario{
		"starting":                {runs: items{old}, workflows: attempt2("queued"), want: record.Pending},
		"starting, with no times": {runs: items{untimed}, workflows: attempt2("queued"), want: record.Pending},
		"starting, asked from within": {
			runs:      items{old, other, gh.Run(3, 1, "gate", "in_progress")},
			workflows: attempt2("in_progress"),
			request:   ignoring("gate"),
			want:      record.Pending,
		},
		"failed again already": {
			runs:      items{old, during(gh.Run(2, 1, "test", "failure"), 11, 12)},
			workflows: attempt2("in_progress"),
			want:      record.ChecksFailed,
		},
		"green, a leftover known by its time": {
			runs:      items{old, other},
			workflows: attempt2("success"),
			want:      record.Passed,
		},
		"green, a leftover known by its job": {
			runs:      items{untimed, other},
			workflows: attempt2("success"),
			replies:   jobs(1, 2),
			want:      record.Passed,
		},
		"green, a failure carried over": {
			runs:      items{old, other},
			workflows: attempt2("success"),
			replies:   jobs(2, 2),
			want:      record.ChecksFailed,
		},
		"green, a failure of no known attempt": {
			runs:      items{untimed, other},
			workflows: attempt2("success"),
			want:      record.ChecksFailed,
		},
		"green, a cancelled job of no known attempt": {
			runs:      items{gh.Run(1, 1, "test", "cancelled"), other},
			workflows: attempt2("success"),
			want:      record.Passed,
		},
		"green, a leftover that never ended": {
			runs:      items{gh.Run(1, 1, "test", "in_progress").With("started_at", minute(0)), other},
			workflows: attempt2("success"),
			want:      record.Passed,
		},
		"green by skipping the job": {
			runs:      items{old, other, during(gh.Run(3, 1, "test", "skipped"), 11, 11)},
			workflows: attempt2("success"),
			want:      record.ChecksFailed,
		},
		"an older run, rerun later, is green": {
			runs:      items{old, between, during(gh.Run(3, 1, "test", "success"), 11, 12)},
			workflows: append(attempt2("success"), gh.Workflow(2, 1, "failure").With("run_started_at", minute(6))),
			want:      record.Passed,
		},
		"a success carried over is older than the failure": {
			runs:      items{between, during(gh.Run(3, 1, "test", "success"), 0, 5)},
			workflows: append(attempt2("success"), gh.Workflow(2, 1, "failure").With("run_started_at", minute(6))),
			want:      record.ChecksFailed,
		},
	})
}
