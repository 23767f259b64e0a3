package question

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

const (
	countEvery     = 250 * time.Millisecond
	namesInMessage = 3
)

// repeats is the runs of one Try, which several lanes may be making at once.
type repeats struct {
	site   *Site
	wanted int
	lanes  int
	tally  *results.Tally

	mu      sync.Mutex
	begun   int
	passed  int
	results []record.Result
	side    Side
	// shown has the verdicts for which a run's whole output is kept already.
	shown map[record.Verdict]bool
}

// Try runs the command on a prepared site a number of times. A run that is cut short ends the series.
func (site *Site) Try(ctx context.Context, repeat int) Side {
	lanes, whyInTurn := site.lanes(ctx, repeat)
	r := &repeats{
		site:   site,
		wanted: repeat,
		lanes:  lanes,
		tally:  results.NewTally(site.watcher.Redactor),
		shown:  map[record.Verdict]bool{},
	}
	var running sync.WaitGroup
	for lane := range lanes {
		running.Go(func() {
			for r.claimRun() {
				r.add(r.once(ctx, lane))
			}
		})
	}
	running.Wait()

	side := r.conclude()
	if whyInTurn != "" && len(side.Runs) > 0 {
		side.Result.Message += "; the repeats ran in turn, since " + whyInTurn
	}
	return side
}

// lanes is how many repeats can run side by side. If that is fewer than were asked for, it says why.
func (site *Site) lanes(ctx context.Context, repeat int) (lanes int, whyInTurn string) {
	lanes = min(site.terms.Request.Jobs, repeat)
	switch {
	case lanes == 1:
		return 1, ""
	case site.terms.WriteTree:
		return 1, "write_tree gives them all one checkout"
	case site.terms.Command.Network:
		return 1, "network = true gives them all one loopback"
	case !site.givesFullTier(ctx):
		return 1, "only the namespaces tier gives each its own loopback"
	}
	return lanes, ""
}

// givesFullTier settles the session in the namespaces tier, unless the host refuses it.
func (s *Session) givesFullTier(ctx context.Context) bool {
	if s.tier() != record.Namespaces {
		return false
	}
	_, err := rerun.TryTier(ctx, record.Namespaces)
	if _, refused := errors.AsType[rerun.TierRefused](err); refused {
		return false
	}
	s.settle()
	return true
}

// claimRun reports whether there is another run to make.
func (r *repeats) claimRun() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.begun == r.wanted || r.side.CutShort {
		return false
	}
	r.begun++
	r.site.watcher.Progress(r.status())
	return true
}

func (r *repeats) status() string {
	if r.wanted == 1 {
		return "running"
	}
	return fmt.Sprintf("run %d of %d, %d passed so far", r.begun, r.wanted, r.passed)
}

// showCount keeps a run's count of tests on the status line, until the function that it returns is called.
func (r *repeats) showCount(report *results.Run) (stop func()) {
	status := r.status()
	done := make(chan struct{})
	var counting sync.WaitGroup
	counting.Go(func() {
		ticker := time.NewTicker(countEvery)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			if c := report.Progress(); c.Total() > 0 {
				const line = "%s: %s passed, %d failed, %d skipped"
				passed := record.Plural(c.Passed, "test")
				r.site.watcher.Progress(fmt.Sprintf(line, status, passed, c.Failed+c.Flaky, c.Skipped))
			}
		}
	})
	return func() {
		close(done)
		counting.Wait()
	}
}

func (r *repeats) add(o outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if o.cutShort && !r.side.CutShort {
		r.side.CutShort = true
		r.side.Result = o.result
	}
	if o.output == nil {
		return // the command was not started
	}
	verdict := o.result.Verdict()
	if verdict == record.Pass {
		r.passed++
	}
	r.results = append(r.results, o.result)
	r.side.Started = o.started
	r.side.Runs = append(r.side.Runs, o.recorded(r.shown[verdict], r.wanted))
	r.shown[verdict] = true
}

func (r *repeats) conclude() Side {
	side := r.side
	if len(side.Runs) == 0 {
		return side
	}
	side.Tally = r.tally
	tests := r.tally.Tests()
	if side.CutShort {
		side.Result.Message += stillRunning(tests)
	} else {
		side.Result = r.site.explain(results.Combine(r.results, tests))
	}
	side.Basis = results.Basis(side.Result, tests)
	return side
}

// stillRunning names, for a message, the first few tests that were running when the command was stopped.
func stillRunning(tests *record.Tests) string {
	if tests == nil || len(tests.Running) == 0 {
		return ""
	}
	var names []string
	for _, name := range tests.Running[:min(len(tests.Running), namesInMessage)] {
		names = append(names, string(name))
	}
	if more := len(tests.Running) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return "; still running: " + strings.Join(names, ", ")
}
