package rerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/redact"
	"fornax-acquire-exec/internal/runner"
)

const (
	outputHead = 256 << 10
	outputTail = 768 << 10
	// sharedOutput is divided among the repeats whose verdict an earlier one already had.
	sharedOutput = 2 << 20
	// eagerGC keeps memory down while long output is escaped, which can make it six times as long.
	eagerGC = 20
)

// A Watcher is told of a job's progress.
type Watcher struct {
	Redactor *redact.Redactor
	// Live, if not nil, gets the masked output as it arrives.
	Live     io.Writer
	Progress func(string)
}

// A series is the runs of one job.
type series struct {
	*Job
	Watcher
	record   *record.Record
	scratch  *sandbox.Scratch
	tally    *runner.Tally
	tiers    []record.Tier // those still to be tried; the first run settles on one
	fallback []string
	shown    map[record.Verdict]bool
}

// Run runs the job and adds its runs and tests to r. Nothing that it started is alive when it returns.
func (j *Job) Run(ctx context.Context, w Watcher, r *record.Record) record.Result {
	if j.program.SHA256 == "" {
		return record.Because(record.InternalError, "the job is not ready")
	}
	scratch, err := sandbox.NewScratch(j.place, j.config.Home.State())
	if err != nil {
		return record.Because(record.SandboxUnavailable, "%v", err).Try("set TMPDIR to a writable directory outside the checkout")
	}
	j.tidying.Go(scratch.Sweep)
	defer j.tidying.Go(func() { _ = scratch.Close() }) // what stays is swept by a later run
	s := &series{Job: j, Watcher: w, record: r, scratch: scratch, tally: runner.NewTally(w.Redactor), tiers: j.tiers, shown: map[record.Verdict]bool{}}
	var results []record.Result
	for n := 1; n <= j.request.Repeat && err == nil; n++ {
		var result record.Result
		w.Progress(s.status(results))
		result, err = s.once(ctx, n)
		results = append(results, result)
	}
	if len(r.Runs) > 0 {
		r.Tests = s.tally.Tests()
	}
	if err != nil {
		return record.ResultOf(err)
	}
	return runner.Combine(results, r.Tests)
}

// Wait returns once the job's scratch files are gone. They are removed while its result is stored.
func (j *Job) Wait() { j.tidying.Wait() }

func (s *series) status(results []record.Result) string {
	if s.request.Repeat == 1 {
		return "running"
	}
	passed := 0
	for _, result := range results {
		if result.Reason == record.Passed {
			passed++
		}
	}
	return fmt.Sprintf("run %d of %d, %d passed so far", len(results)+1, s.request.Repeat, passed)
}

// once does one run. An error ends the series.
func (s *series) once(ctx context.Context, n int) (record.Result, error) {
	if ctx.Err() != nil {
		return record.Result{}, context.Cause(ctx)
	}
	before, err := s.stamps(ctx)
	if err != nil {
		return record.Result{}, cmp.Or[error](context.Cause(ctx), record.Because(record.BadReportPath, "--junit: %v", err))
	}
	clip := s.Redactor.Clip(outputHead, outputTail)
	var out io.Writer = clip
	if s.Live != nil {
		live := s.Redactor.Stream(s.Live)
		defer live.Close()
		out = io.MultiWriter(clip, live)
	}
	report := s.tally.Start(s.request.Argv, s.junit != "", out)
	end, dirs, err := s.confined(ctx, n, report)
	if s.request.Repeat > 1 {
		defer dirs.Discard() //nolint:errcheck // closing the scratch tries again
	}
	if err != nil {
		return record.Result{}, err
	}
	_ = report.Close() // only the terminal can fail to take output
	s.record.Command.ExecutedArgv = s.executed(dirs.Reports())
	s.readReports(ctx, report, end.tree, dirs, before)

	run := end.Run
	run.Sandbox.Fallback, run.OutputBytes = strings.Join(s.fallback, "; "), clip.Total()
	if run.Sandbox.Protections.Checkout {
		run.Writes = dirs.Writes()
	}
	setOutput(&run, clip, outputHead, outputTail)
	result := s.judge(report, run)
	if err = s.cutShort(ctx, end); err != nil {
		result = record.ResultOf(err)
	}
	if run.Verdict = result.Verdict(); s.shown[run.Verdict] {
		share := min(sharedOutput/s.request.Repeat, outputHead+outputTail)
		setOutput(&run, clip, share/4, share-share/4)
		run.Writes = fewer(run.Writes)
	}
	s.shown[run.Verdict] = true
	s.record.Runs = append(s.record.Runs, run)
	return result, err
}

func setOutput(run *record.Run, clip *redact.Clip, head, tail int) {
	if clip.Total() > outputHead {
		debug.SetGCPercent(eagerGC)
	}
	text, cut := clip.Within(head, tail)
	run.Output, run.OutputTruncated = record.Masked(strings.ToValidUTF8(text, "\uFFFD")), cut
}

// fewer shortens the list of a repeat that is like an earlier one.
func fewer(w *record.Writes) *record.Writes {
	const most = 5
	if w == nil || len(w.Paths)+len(w.Deleted) <= most {
		return w
	}
	return &record.Writes{Paths: w.Paths[:min(most, len(w.Paths))], Truncated: true}
}

// confined launches the command in the strongest tier whose whole set-up succeeds.
func (s *series) confined(ctx context.Context, n int, out io.Writer) (ending, sandbox.Dirs, error) {
	for {
		dirs := sandbox.Dirs{Scratch: s.scratch.Path, Run: n}
		end, err := s.launch(ctx, order{Request: s.request, Tier: s.tiers[0], Dirs: dirs}, out)
		refused, ok := errors.AsType[setUpError](err)
		if !ok {
			s.tiers = s.tiers[:1]
			return end, dirs, err
		}
		s.fallback = append(s.fallback, fmt.Sprintf("%s: %s", s.tiers[0], refused))
		if s.tiers = s.tiers[1:]; len(s.tiers) == 0 || dirs.Discard() != nil {
			hint := sandbox.FullTierAdvice
			if s.config.Sandbox == policy.SandboxAuto && n == 1 {
				hint = `to run the checkout's code unconfined, set sandbox = "off"; ` + hint
			}
			return end, dirs, record.Because(record.SandboxUnavailable, "this host refuses the sandbox (%s)", strings.Join(s.fallback, "; ")).Try("%s", hint)
		}
	}
}

func (s *series) stamps(ctx context.Context) (runner.Stamps, error) {
	if s.junit == "" {
		return nil, nil
	}
	root, err := os.OpenRoot(s.place.Checkout)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return s.junit.Stamp(ctx, root)
}

// readReports reads JUnit files. tree, if not nil, is the checkout as the command saw it.
func (s *series) readReports(ctx context.Context, report *runner.Run, tree *os.File, dirs sandbox.Dirs, before runner.Stamps) {
	dir, glob := s.place.Checkout, s.junit
	if tree != nil {
		defer tree.Close()
		dir = fmt.Sprintf("/proc/self/fd/%d", tree.Fd())
	}
	if glob == "" && report.WantsReport() {
		dir, glob = dirs.Reports(), reportName
	}
	if glob != "" {
		report.ReadJUnit(ctx, dir, glob, before)
	}
}

func (s *series) judge(report *runner.Run, run record.Run) record.Result {
	result := report.Judge(run)
	if result.Verdict() == record.Fail && result.Hint == "" {
		if s.env["PATH"] != os.Getenv("PATH") && s.place.Controls(os.Getenv("VIRTUAL_ENV")) {
			result.Hint = `the checkout's virtualenv was left off the command's PATH; pass_env = ["PATH"] in the rule keeps it`
		}
		result.Hint = cmp.Or(result.Hint, sandbox.Hint(run))
	}
	return result
}

// cutShort is nil if the command ended by itself and we know how.
func (s *series) cutShort(ctx context.Context, end ending) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case end.TimedOut:
		return record.Because(record.Timeout, "the command was stopped after %s", s.request.Timeout).
			Try("if it only needs longer, raise --timeout, and the rule's timeout if it has one")
	case end.ExitCode == nil && end.Signal == nil:
		return record.Because(record.StatusLost, "the supervisor ended without the command's exit status, so the result is unknown")
	}
	return nil
}
