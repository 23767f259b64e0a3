package ci

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
)

const (
	// The job under test is in the middle, so that lookalikes can be older or newer.
	victimID    = 500
	victimSuite = 50
)

// A history is a commit's CI in which one job ran once, among others that could be taken for its rerun.
type history struct {
	*rand.Rand
	state  gh.State
	nextID int
}

func newHistory(seed uint64, result string) *history {
	h := &history{Rand: rand.New(rand.NewPCG(seed, 0)), nextID: victimID}
	// The run is green, as with continue-on-error, so that only the job itself can show the failure.
	run := gh.Workflow(victimSuite, 1, "success")
	h.state.Runs = items{during(gh.Run(victimID, victimSuite, "test", result), 20, 25)}
	if h.IntN(4) == 0 {
		run = gh.Workflow(victimSuite, 1, "in_progress").With("run_attempt", 2).With("run_started_at", minute(30))
		h.add(victimSuite, "gate", "in_progress", 31)
	}
	h.state.Workflows = items{run}
	for suite := range h.IntN(4) {
		h.addLookalike(victimSuite + 1 + suite)
	}
	for range h.IntN(12) {
		h.add(victimSuite, fmt.Sprint("filler-", h.nextID), "success", 20)
	}
	h.state.PageSize = 1 + h.IntN(8)
	var shuffled items
	for _, i := range h.Perm(len(h.state.Runs)) {
		shuffled = append(shuffled, h.state.Runs[i])
	}
	h.state.Runs = shuffled
	return h
}

func (h *history) add(suite int, name, result string, start int) {
	h.nextID++
	h.state.Runs = append(h.state.Runs, during(gh.Run(h.nextID, suite, name, result), start, start+5))
}

func (h *history) addLookalike(suite int) {
	run := gh.Workflow(suite, 1, "success")
	switch h.IntN(9) {
	case 0:
		run = gh.Workflow(suite, 2, "success")
		h.add(suite, "test", "success", 40)
	case 1:
		run = run.With("head_repository", gh.Item{"id": 9})
		h.add(suite, "test", "success", 40)
	case 2:
		run = run.With("head_branch", "other")
		h.add(suite, "test", "success", 40)
	case 3:
		run = run.With("event", "workflow_dispatch")
		h.add(suite, "test", "success", 40)
	case 4:
		h.add(suite, "test", "neutral", 40)
	case 5:
		h.add(suite, "test", "skipped", 40)
	case 6: // a newer run that has not got there
		run = gh.Workflow(suite, 1, "in_progress")
		h.add(suite, "gate", "in_progress", 40)
	case 7: // a twin
		h.add(victimSuite, "test", "success", 21)
	case 8: // an earlier success, listed anew
		h.add(suite, "test", "success", 0)
	}
	h.state.Workflows = append(h.state.Workflows, run)
}

// churn lets one filler leave and another arrive, anywhere in the list.
func (h *history) churn() {
	runs := slices.Clone(h.state.Runs)
	at := slices.IndexFunc(runs, func(run gh.Item) bool { return strings.HasPrefix(run["name"].(string), "filler") })
	if at < 0 {
		return
	}
	h.nextID++
	runs = slices.Delete(runs, at, at+1)
	arrival := gh.Run(h.nextID, victimSuite, fmt.Sprint("filler-", h.nextID), "success")
	h.state.Runs = slices.Insert(runs, h.IntN(len(runs)+1), arrival)
}

func (h *history) verdict(t *testing.T, server *gh.Server) record.Result {
	var mu sync.Mutex
	churnsLeft := h.IntN(6)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		h.state.ServeHTTP(w, r)
		if strings.HasSuffix(r.URL.Path, "/check-runs") && churnsLeft > 0 && h.IntN(2) == 0 {
			churnsLeft--
			h.churn()
		}
		return true
	})
	result, _ := ask(t, server, ignoring("gate"))
	return result
}

func TestAFailureThatNothingReranIsNeverAPass(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	const seeds = 400
	server := serve(t, gh.State{})
	passesWithoutIt := 0
	for seed := range uint64(seeds) {
		result := newHistory(seed, "failure").verdict(t, server)
		require.NotEqual(t, record.Pass, result.Verdict(), "seed %d: %s", seed, result.Message)
		if newHistory(seed, "success").verdict(t, server).Verdict() == record.Pass {
			passesWithoutIt++
		}
	}
	assert.Greater(t, passesWithoutIt, seeds*2/3, "it must be the failure that stops the pass")
}

func TestAFailedCheckNeverImprovesAVerdict(t *testing.T) {
	server := serve(t, gh.State{})
	word := rapid.SampledFrom([]string{"success", "failure", "skipped", "cancelled", "queued", "stale"})
	rapid.Check(t, func(r *rapid.T) {
		draw := func(id int, word string) gh.Item {
			suite := rapid.IntRange(1, 3).Draw(r, "suite")
			return gh.Run(id, suite, rapid.SampledFrom([]string{"a", "b"}).Draw(r, "name"), word)
		}
		var state gh.State
		for i, word := range rapid.SliceOfN(word, 0, 6).Draw(r, "runs") {
			state.Runs = append(state.Runs, draw(2*i+2, word))
		}
		for i, word := range rapid.SliceOfN(word, 0, 3).Draw(r, "workflows") {
			state.Workflows = append(state.Workflows, gh.Workflow(i+1, rapid.IntRange(1, 2).Draw(r, "workflow"), word))
		}
		server.Set(state)
		before, _ := ask(t, server, Request{})
		failed := draw(2*rapid.IntRange(0, 7).Draw(r, "place")+1, "failure")
		state.Runs = append(state.Runs, failed)
		server.Set(state)
		after, found := ask(t, server, Request{})
		// It may take the place of an earlier failure, and then wait for a newer run of its workflow.
		isBeingRerun := func(c document.Check) bool { return c.URL == failed["html_url"] && c.Rerunning }
		if after.Reason == record.Pending && slices.ContainsFunc(found.Checks, isBeingRerun) {
			return
		}
		assert.False(r, before.Verdict().Worse(after.Verdict()), "%q became %q", before.Message, after.Message)
	})
}
