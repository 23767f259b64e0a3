package ci

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
)

// explained has one failed job, whose ID is not that of its check run.
func explained(annotations ...gh.Item) gh.State {
	job := gh.Item{"id": 70, "check_run_url": "https://api.example/check-runs/7", "steps": items{
		{"name": "Check out", "conclusion": "success"},
		{"name": "Run tests", "conclusion": "failure"},
		{"name": "Upload", "conclusion": "skipped"},
	}}
	stranger := gh.Item{"id": 7, "check_run_url": "https://api.example/check-runs/8"}
	return gh.State{
		Runs:      items{gh.Run(7, 1, "test", "failure"), gh.Run(6, 1, "lint", "success")},
		Workflows: items{gh.Workflow(1, 1, "failure")},
		Replies: map[string]any{
			"/check-runs/7/annotations": annotations,
			"/actions/jobs/7":           stranger,
			"/actions/runs/1/jobs":      gh.Item{"total_count": 1, "jobs": items{job}},
		},
	}
}

func TestAFailureIsExplained(t *testing.T) {
	server := serve(t, explained(
		gh.Item{"annotation_level": "warning", "message": "old runner"},
		gh.Item{"annotation_level": "failure", "path": "a_test.go", "start_line": 9, "message": "got 1"},
	))
	_, found := ask(t, server, Request{})
	assert.Equal(t, &document.CheckFailureDetail{
		Step: "Run tests",
		Annotations: []document.Annotation{
			{Level: "failure", Path: "a_test.go", Line: 9, Message: "got 1"},
			{Level: "warning", Message: "old runner"},
		},
	}, found.Checks[0].Failure)
	assert.Zero(t, requestsFor(server, "/logs"), "only with --logs")
	assert.Zero(t, requestsFor(server, "/6"), "only for a failure")
}

func TestNoSecretIsCutInHalf(t *testing.T) {
	const secret = "k3Jx9Qw7Zp2Lm5Vn8Rt4"
	t.Setenv("DEPLOY_SECRET", secret)
	server := serve(t, explained(gh.Item{"message": strings.Repeat("-", maxMessage-10) + secret}))
	coloured := secret[:7] + "\x1b[1m" + secret[7:14] + "\x1b[0m" + secret[14:]
	log := strings.Repeat("early\n", 100_000) + secret + strings.Repeat("-", maxLog-42) + coloured + " end"
	server.Intercept(failing("/jobs/70/logs", 1, 200, log))
	_, found := ask(t, server, Request{Logs: true})

	failure := found.Checks[0].Failure
	assert.NotContains(t, failure.Annotations[0].Message, secret[:5])
	assert.LessOrEqual(t, len(failure.Log), maxLog)
	assert.True(t, strings.HasSuffix(failure.Log, "[REDACTED] end"))
	assert.NotContains(t, failure.Log, secret[15:])
}

func TestWhatIsExplainedIsBounded(t *testing.T) {
	var annotations items
	for range 100 {
		annotations = append(annotations, gh.Item{"message": strings.Repeat("x", 64<<10)})
	}
	state := explained(annotations...)
	for id := 100; id < 200; id++ {
		state.Runs = append(state.Runs, gh.Run(id, 1, fmt.Sprint("z", id, strings.Repeat("z", 9999)), "failure"))
	}
	server := serve(t, state)
	result, found := ask(t, server, Request{})
	assert.Len(t, found.Checks[0].Failure.Annotations, maxAnnotations)
	assert.Less(t, len(found.Checks[0].Failure.Annotations[0].Message), 2*maxMessage)
	assert.Less(t, len(found.Checks[2].Name), 2*maxName)
	assert.Less(t, len(result.Message), 4*maxMessage)
	assert.Equal(t, maxExplained, requestsFor(server, "/annotations"))
}

func TestNoExplanationChangesAVerdict(t *testing.T) {
	for _, status := range []int{0, 200, 302, 401, 404, 429, 500} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			server := serve(t, explained())
			server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if !strings.Contains(r.URL.Path, "/jobs") && !strings.Contains(r.URL.Path, "/annotations") {
					return false
				}
				if status == 0 {
					<-r.Context().Done()
					return true
				}
				http.Error(w, "nonsense", status)
				return true
			})
			result, found := ask(t, server, Request{Logs: true, Timeout: 5 * time.Second})
			require.Equal(t, record.ChecksFailed, result.Reason)
			assert.Len(t, found.Checks[0].Failure.Unavailable, 2)
			assert.Empty(t, found.Unread)
		})
	}
}
