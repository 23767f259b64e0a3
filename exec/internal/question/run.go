package question

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"fornax-acquire-exec/exec/internal/artifacts"
	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/exec/internal/sandbox/egress"
	"fornax-acquire-exec/exec/internal/sandbox/limits"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/redact"
	"fornax-acquire-exec/internal/results"
)

const (
	outputHead = 256 << 10
	outputTail = 768 << 10
	// sharedOutput is divided among the repeats whose verdict an earlier one already had.
	sharedOutput = 2 << 20
	// sharedWrites is how many written paths such a repeat lists.
	sharedWrites = 5
)

// An outcome is what one run of the command came to.
type outcome struct {
	result record.Result
	// cutShort is set unless the command ended by itself, and we know how.
	cutShort bool
	run      record.Run
	started  Started
	services []document.Service
	folder   *artifacts.Folder
	// output is nil if the command was not started.
	output *redact.Clip
}

func notStarted(err error) outcome {
	return outcome{result: record.ResultOf(err), cutShort: true}
}

// once runs the command once, and judges it.
func (r *repeats) once(ctx context.Context, worker int) outcome {
	w := r.workspace
	if ctx.Err() != nil {
		return notStarted(context.Cause(ctx))
	}
	dirs := w.nextDirs(worker)
	before, err := w.stamps(ctx)
	if err != nil {
		return notStarted(cmp.Or[error](context.Cause(ctx), record.Because(record.BadReportPath, "--junit: %v", err)))
	}

	if r.wanted > 1 || dirs.Source != "" || w.plan.Facts().Varies {
		defer dirs.Discard() //nolint:errcheck // closing the session tries again
	}
	clip := w.display.Redactor.Clip(outputHead, outputTail)
	logs := w.newServiceLogs()
	folder := new(artifacts.Folder)
	takeArtifacts := r.watchArtifacts(ctx, dirs, folder)
	report, ended, err := r.follow(ctx, dirs, clip, logs)
	if err != nil {
		return notStarted(err)
	}
	defer ended.Tree.Close()

	run := ended.Run
	run.OutputBytes = clip.Total()
	run.Output, run.OutputTruncated = maskedOutput(clip, outputHead, outputTail)
	if run.Sandbox.Protections.Checkout {
		run.Writes = dirs.Writes()
		run.Writes.Paths = maskEach(w.display.Redactor, run.Writes.Paths)
	}
	// The checkout chooses what its secrets mask, so the run is judged without them.
	judged := run
	if w.display.Redactor != w.display.Redactor.Trusted() {
		judged.Output, _ = maskedOutput(clip.Trusted(), outputHead, outputTail)
	}
	cutShort := whyCutShort(ctx, ended, w.terms.Command.Timeout)
	tree := w.treeAfter(ended)
	if tree.Root != nil {
		defer tree.Root.Close()
	}
	takeArtifacts(report, tree.Root)
	writes := w.openWrites(run, dirs)
	defer writes.Close()
	result := report.Finish(results.Ending{
		Context:  ctx,
		Run:      judged,
		Stopped:  cutShort != nil,
		Tree:     tree,
		Writes:   writes,
		JUnit:    w.terms.Reports,
		Before:   before,
		MinTests: w.terms.Request.MinTests,
	})
	if cutShort != nil {
		result = record.ResultOf(cutShort)
	}
	result = w.blameSandbox(result, judged)
	if result.Verdict() != record.Pass { // only then can it quote the run
		result.Message = w.display.Redactor.String(result.Message)
		result.Hint = w.display.Redactor.String(result.Hint)
	}
	return outcome{
		result:   result,
		cutShort: cutShort != nil,
		run:      run,
		started:  Started{Argv: ended.Argv, Program: ended.Program, Relocated: ended.Relocated},
		services: logs.recorded(),
		folder:   folder,
		output:   clip,
	}
}

// follow launches the command, and reads its output into clip and onto the terminal until it ends.
func (r *repeats) follow(
	ctx context.Context, dirs scratch.Dirs, clip *redact.Clip, logs serviceLogs,
) (*results.Run, rerun.Outcome, error) {
	w := r.workspace
	output := results.Output{Record: clip, Verbose: w.display.Verbose}
	if w.display.Live != nil && r.workers == 1 {
		live := w.display.Redactor.Stream(w.display.Live)
		defer live.Close()
		output.Screen = live
	}
	report, err := r.tally.Begin(w.plan.ToolchainCommand(r.launch, dirs.Reports()), output)
	if err != nil {
		const message = "the files that make a runner report its tests cannot be written: %v"
		return nil, rerun.Outcome{}, record.Because(record.SandboxUnavailable, message, err)
	}
	// Only the terminal can fail to take output.
	defer report.Close()
	if r.workers == 1 {
		stopCounting := r.showCount(report)
		defer stopCounting()
	}
	asKnown := dirs.AsKnownWriter(w.terms.Place.Checkout, report)
	defer asKnown.Close()
	spec := rerun.RunSpec{Launch: r.launch, Dirs: dirs}
	handlers := rerun.Handlers{Output: tierOutput{runner: w.runner, inPlace: report, inCopy: asKnown}, Log: logs.open}
	ended, err := w.launchCommand(ctx, spec, handlers)
	return report, ended, err
}

// A tierOutput searches for a private copy's path only in a tier that shows one. The tier is not known until
// the command has started.
type tierOutput struct {
	runner          *rerun.Runner
	inPlace, inCopy io.Writer
}

func (o tierOutput) Write(p []byte) (int, error) {
	if o.runner.Traits().KeepsCheckoutPath {
		return o.inPlace.Write(p)
	}
	return o.inCopy.Write(p)
}

// launchCommand answers the command's host ports for as long as it runs.
func (w *Workspace) launchCommand(ctx context.Context, spec rerun.RunSpec, out rerun.Handlers) (rerun.Outcome, error) {
	forwarding, stop := context.WithCancel(ctx)
	defer stop()
	out.Listeners = func(listeners rerun.Listeners) { forwardPorts(forwarding, listeners.Ports) }
	return w.runner.Run(ctx, spec, out)
}

// forwardPorts joins each listener to the same port of the host's loopback, until ctx ends.
func forwardPorts(ctx context.Context, listeners []net.Listener) {
	for _, listener := range listeners {
		if address, ok := listener.Addr().(*net.TCPAddr); ok {
			go egress.Forward(ctx, listener, address.AddrPort().Port())
		}
	}
}

// recorded is the run for the record. One that is like an earlier repeat keeps only a share of its text.
func (o outcome) recorded(likeEarlier bool, repeats int) record.Run {
	run := o.run
	run.Verdict = o.result.Verdict()
	if !likeEarlier {
		return run
	}
	share := min(sharedOutput/repeats, outputHead+outputTail)
	run.Output, run.OutputTruncated = maskedOutput(o.output, share/4, share-share/4)
	if w := run.Writes; w != nil && len(w.Paths)+len(w.Deleted) > sharedWrites {
		run.Writes = &record.Writes{Paths: w.Paths[:min(sharedWrites, len(w.Paths))], Truncated: true}
	}
	return run
}

func maskedOutput(clip *redact.Clip, head, tail int) (output record.Masked, truncated bool) {
	text, truncated := clip.Within(head, tail)
	return record.Masked(strings.ToValidUTF8(text, "\uFFFD")), truncated
}

func (w *Workspace) stamps(ctx context.Context) (results.Stamps, error) {
	if w.terms.Reports == "" {
		return nil, nil
	}
	root, err := os.OpenRoot(cmp.Or(w.dirs.Source, w.terms.Place.Checkout))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return results.Stamp(ctx, root, w.terms.Reports)
}

// treeAfter opens the checkout as the command left it. Its Root is nil if that cannot be done.
func (w *Workspace) treeAfter(ended rerun.Outcome) results.Checkout {
	place := w.terms.Place
	tree := results.Checkout{Dir: place.Relative(), Seen: ended.TreePath, Known: place.Checkout}
	if ended.Tree != nil {
		tree.Root, _ = os.OpenRoot(fmt.Sprintf("/dev/fd/%d", ended.Tree.Fd())) // reports then count as missing
	}
	return tree
}

// blameSandbox says what of the sandbox caused a failure, or may have.
func (w *Workspace) blameSandbox(result record.Result, run record.Run) record.Result {
	if result.Verdict() == record.Fail {
		if full := limits.OutOfRoom(w.dirs.Scratch, string(run.Output)); full != nil {
			return *full
		}
		if lacking, found := tiers.Shortfall(run); found {
			return lacking
		}
		if lacking, found := w.lackedRepository(run); found {
			return lacking
		}
	}
	isUnexplained := result.Verdict() == record.Fail && result.Hint == ""
	pathChanged := w.terms.Command.Env["PATH"] != os.Getenv("PATH")
	lostVirtualenv := pathChanged && w.terms.Place.Controls(os.Getenv("VIRTUAL_ENV"))
	switch {
	case lostVirtualenv && (isUnexplained || result.Reason == record.DependenciesMissing):
		return result.Try(`the checkout's virtualenv was left off the command's PATH; ` +
			`pass_env = ["PATH"] in the rule keeps it`)
	case isUnexplained:
		return result.Try("%s", tiers.Hint(run))
	}
	return result
}

// whyCutShort is nil if a launch ended by itself and we know how.
func whyCutShort(ctx context.Context, ended rerun.Outcome, timeout time.Duration) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case ended.Stopped != nil:
		return *ended.Stopped
	case ended.Run.TimedOut:
		return record.Because(record.Timeout, "the command was stopped after %s", timeout).
			Try("if it only needs longer, raise --timeout, and the rule's timeout if it has one")
	case ended.Run.ExitCode == nil && ended.Run.Signal == nil:
		return record.Because(record.StatusLost,
			"the supervisor ended without the command's exit status, so the result is unknown")
	}
	return nil
}
