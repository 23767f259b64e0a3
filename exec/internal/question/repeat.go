package question

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

const (
	countEvery     = 250 * time.Millisecond
	namesInMessage = 3
)

// repeats is the runs of one Try, which several workers may be making at once.
type repeats struct {
	series
	workspace *Workspace
	workers   int
	tally     *results.Tally

	mu      sync.Mutex
	begun   int
	passed  int
	results []record.Result
	side    Side
	// shown has the verdicts for which a run's whole output is kept already.
	shown map[record.Verdict]bool
}

// Try runs the command on a prepared workspace a number of times. A run that is cut short ends the series.
// With tests, it runs only those: see CanNarrow.
func (w *Workspace) Try(ctx context.Context, repeat int, only ...record.Case) Side {
	launch := gate.LaunchID{Variant: w.needs.variant, Only: only}
	return w.try(ctx, series{launch: launch, wanted: repeat, artifactsUnder: w.nextArtifacts()})
}

// A Variation is one run under other conditions, of all the tests or only some.
type Variation struct {
	Conditions gate.Conditions
	Only       []record.Case
}

// TryEach makes its runs all at once. There must be no more of them than the session has Lanes.
func (w *Workspace) TryEach(ctx context.Context, variations ...Variation) []Side {
	sides := make([]Side, len(variations))
	artifactsUnder := w.nextArtifacts()
	var running sync.WaitGroup
	for lane, v := range variations {
		launch := gate.LaunchID{Variant: w.needs.variant, Only: v.Only, Conditions: v.Conditions}
		running.Go(func() { sides[lane] = w.try(ctx, series{launch, 1, lane, artifactsUnder}) })
	}
	running.Wait()
	return sides
}

// A series is some runs of one launch.
type series struct {
	launch gate.LaunchID
	wanted int
	// firstLane is that of its first worker.
	firstLane int
	// artifactsUnder is empty if none are kept.
	artifactsUnder string
}

func (w *Workspace) try(ctx context.Context, asked series) Side {
	if err := w.writeOut(ctx); err != nil {
		return NotRun(err)
	}
	workers, whyInTurn := w.workers(ctx, asked.wanted)
	r := &repeats{
		series:    asked,
		workspace: w,
		workers:   workers,
		tally:     results.NewTally(w.display.Redactor),
		shown:     map[record.Verdict]bool{},
	}
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			for r.claimRun() {
				release := w.takeJob()
				r.add(r.once(ctx, asked.firstLane+worker))
				release()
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

// Sample is Try for a caller that needs no record of the runs.
func (w *Workspace) Sample(ctx context.Context, times int, only ...record.Case) Summary {
	return w.Try(ctx, times, only...).Summary()
}

// claimRun reports whether there is another run to make.
func (r *repeats) claimRun() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.begun == r.wanted || r.side.CutShort {
		return false
	}
	r.begun++
	r.workspace.display.Progress(r.status())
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
				r.workspace.display.Progress(fmt.Sprintf(line, status, passed, c.Failed+c.Flaky, c.Skipped))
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
	isFirstNotToPass := verdict != record.Pass && r.passed == len(r.results)
	if len(r.results) == 0 || isFirstNotToPass || o.result.Reason == record.ServiceFailed {
		r.side.Services = o.services
	}
	if verdict == record.Pass {
		r.passed++
	}
	r.results = append(r.results, o.result)
	r.side.Started = o.started
	r.side.Runs = append(r.side.Runs, o.recorded(r.shown[verdict], r.wanted))
	r.shown[verdict] = true
	o.folder.Name = r.folderOf(len(r.side.Runs))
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
		side.Result = r.workspace.explain(results.Combine(r.results, tests))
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
