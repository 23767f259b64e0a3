package results

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

const (
	// maxRunning bounds the tests that one runner is known to have started and not ended.
	maxRunning = 100_000
	// maxLeftRunning bounds those that are kept when their runners have ended.
	maxLeftRunning = 1000
	// clockTick is the longest step of the clock that stamps files.
	clockTick = 10 * time.Millisecond
)

// A Run reads the results of one execution. Write the command's output to it, Close it, and then Finish it.
type Run struct {
	mu         sync.Mutex
	tally      *Tally
	command    toolchain.Command
	invocation toolchain.Invocation
	// direct is the format of the runner that the command names, or nil.
	direct  *format
	stream  stream
	journal *journal
	// began is by the file system's clock, which lags the system's.
	began time.Time

	testSet
	findings
	// pending counts results that a parser has seen and not yet added.
	pending   record.Counts
	explained int
	// skipReasons has the masked form of each reason for a skip, which many tests may share.
	skipReasons map[digest]string
	// unnamedSkips counts, by masked reason, skipped tests that have no name.
	unnamedSkips map[string]int
}

// findings are what a run showed beside its tests' results.
type findings struct {
	// runner is the first that reported.
	runner record.Runner
	// incomplete says why the results are not whole, and hint what to do about that.
	incomplete, hint string
	// otherCode, if not nil, says what ran in the place of the tree's source.
	otherCode *record.Result
	// remark is added to the message of any result.
	remark string
	// toolFailure says that a tool failed. It matters if no test did, and a wrapper hides the exit code.
	toolFailure string
	// whyNotRun says that tests did not run because of a failure.
	whyNotRun   string
	buildFailed bool
	// exitsForFocus is set if a runner fails the command for a focus, which is not the code's failure.
	exitsForFocus bool
	// retried is set if some test was retried, and it is not known which.
	retried bool
	// uncounted is set if tests ran that could not be counted.
	uncounted bool
	// namesOnlyFailures is set if a test that was not named has passed.
	namesOnlyFailures bool
	running           []test
}

// An Ending is how a run ended, and where it left its files.
type Ending struct {
	Context context.Context
	// Run has the output, and the exit code or signal unless the command was stopped.
	Run record.Run
	// Stopped is set if we ended the command.
	Stopped bool
	Tree    Checkout
	Writes  Writes
	// JUnit is the user's own reports, and Before those of them that were there before the run.
	JUnit    toolchain.Glob
	Before   Stamps
	MinTests int
}

// Begin starts a run, and puts the hooks' files in the command's reports directory. The Tally has no part of
// the run until it is finished.
func (t *Tally) Begin(c toolchain.Command, to Output) (*Run, error) {
	r := t.newRun(c, to)
	if !r.invocation.IsWrapper() && r.direct == nil && !c.OwnReports {
		return r, nil
	}
	if c.OwnReports {
		time.Sleep(clockTick) // so that a report from just before the run is older than the journal
	}
	if err := os.MkdirAll(c.Reports, 0o700); err != nil {
		return nil, err
	}
	if err := toolchain.WriteHooks(c); err != nil {
		return nil, err
	}
	path := filepath.Join(c.Reports, toolchain.JournalName)
	journal, err := openJournal(r, path)
	if err != nil {
		return nil, err
	}
	r.journal = journal
	if info, err := os.Stat(path); err == nil {
		r.began = info.ModTime()
	}
	return r, nil
}

func (t *Tally) newRun(c toolchain.Command, to Output) *Run {
	r := &Run{tally: t, command: c, invocation: toolchain.Recognise(c.Argv), began: time.Now()}
	r.skipReasons = map[digest]string{}
	r.unnamedSkips = map[string]int{}
	r.direct = formatOf(r.invocation.Runner())
	r.stream = stream{run: r, to: to, parsers: map[*format]parser{}}
	if r.direct == nil {
		return r
	}
	if r.direct.alwaysReports {
		r.noteRunner(r.direct.name)
	}
	if r.direct.newParser != nil && !r.direct.mayPrintTAP {
		r.stream.current = r.stream.parser(r.direct)
		r.stream.exclusive = true
	}
	return r
}

// noteRunner notes that a runner has reported, so that its tests, or the lack of them, decide the verdict.
func (r *Run) noteRunner(name record.Runner) {
	if r.runner == "" {
		r.runner = name
	}
}

// markIncomplete notes why the results are not whole. The first reason stands.
func (r *Run) markIncomplete(why string) { r.markIncompleteWithHint(why, "") }

func (r *Run) markIncompleteWithHint(why, hint string) {
	if r.incomplete == "" {
		r.incomplete = why
		r.hint = hint
	}
}

// leftRunning notes a test that had started and not ended when its runner did.
func (r *Run) leftRunning(id test) {
	if len(r.running) < maxLeftRunning {
		r.running = append(r.running, id)
	}
}

func (r *Run) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(p), r.stream.write(p)
}

// Progress counts the results so far. It may be called while the output is written.
func (r *Run) Progress() record.Counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.journal.readNew()
	counts := r.counts
	counts.Passed += r.pending.Passed
	counts.Failed += r.pending.Failed
	counts.Skipped += r.pending.Skipped
	return counts
}

// Close ends the output and the journal.
func (r *Run) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.stream.close()
	r.journal.close()
	if r.stream.hooked > 0 && r.direct == nil {
		r.markIncomplete("a runner's output began and never ended, so the results that followed it could not be read")
	}
	return err
}

// Finish reads the run's reports, adds its tests to the Tally, and judges it as if it had ended by itself.
func (r *Run) Finish(end Ending) record.Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, candidate := range formats {
		if candidate.collect != nil && (r.direct == nil || r.direct == candidate) {
			candidate.collect(r, end)
		}
	}
	switch {
	case end.JUnit != "":
		r.preferReports(end.Context, end.Tree.Root, end.JUnit, end.Before)
		r.runner = junitName
	case r.invocation.WritesReport() && !r.journal.hasReported(r.direct.name):
		r.preferOurReport(end.Context)
	}
	if r.toolFailure != "" && r.counts.Failed+r.counts.Flaky == 0 {
		r.markIncomplete(r.toolFailure)
	}
	if r.counts.Failed == 0 && !end.Stopped {
		r.findWrittenSnapshot(end)
	}
	if r.uncounted && r.ran() == 0 {
		r.runner = ""
	}
	r.noteSeed(end.Run.Output)
	r.tally.addRun(r, end)
	result := r.judge(end)
	if r.remark != "" {
		result.Message += "; " + r.mask(r.remark)
	}
	return result
}

func (r *Run) preferOurReport(ctx context.Context) {
	root, err := os.OpenRoot(r.command.Reports)
	if err != nil {
		r.markIncomplete(err.Error())
		return
	}
	defer root.Close()
	r.preferReports(ctx, root, toolchain.ReportName, nil)
}

// preferReports takes the tests from JUnit files, unless those hide a failure or a retry that is already known.
func (r *Run) preferReports(ctx context.Context, root *os.Root, g toolchain.Glob, before Stamps) {
	reported := r.testSet
	r.testSet = testSet{}
	r.explained = 0
	r.uncounted = false
	r.readJUnit(ctx, root, g, before)
	hidesFailure := reported.counts.Failed > 0 && r.counts.Failed == 0
	hidesRetry := reported.counts.Flaky > 0 && r.counts.Failed+r.counts.Flaky == 0
	if hidesFailure || hidesRetry {
		r.testSet = reported
	}
}
