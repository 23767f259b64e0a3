package question

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/prepare"
	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/exec/internal/sandbox/egress"
	"fornax-acquire-exec/exec/internal/sandbox/limits"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

const (
	stepOutputHead = 16 << 10
	stepOutputTail = 48 << 10
)

// A ranStep is what one prepare step came to.
type ranStep struct {
	prepare.Ended
	started bool
	record  document.Prepared
}

// runStep runs the tree's step of that index. Its error ends the rerun, even if the step is optional.
func (w *Workspace) runStep(ctx context.Context, index int, launch gate.Launch) (ranStep, error) {
	step := launch.Step
	optional := step.Optional || step.Warm
	done := ranStep{Ended: prepare.Ended{Step: step, Rule: w.terms.Grant.Name}}
	w.display.Progress("preparing: " + prepare.Title(step))

	clip := w.display.Redactor.Clip(stepOutputHead, stepOutputTail)
	ended, traffic, err := w.launchStep(ctx, index, step, clip)
	if result, ok := errors.AsType[record.Result](err); ok && result.Reason == record.ProgramNotFound && optional {
		done.Failure = "was not started: " + result.Message
		return done, nil
	}
	if err != nil {
		return done, err
	}

	output, _ := maskedOutput(clip, stepOutputHead, stepOutputTail)
	traffic.Refused = maskEach(w.display.Redactor, traffic.Refused)
	traffic.Reached = maskEach(w.display.Redactor, traffic.Reached)
	done.started = true
	done.record = document.Prepared{
		Argv:         launch.Argv,
		ExitCode:     ended.Run.ExitCode,
		Output:       output,
		HostsReached: append([]string{}, traffic.Reached...),
		HostsRefused: append([]string{}, traffic.Refused...),
	}
	done.Failure = failureOf(ended.Run)
	done.Output = string(output)
	done.Refused = traffic.Refused
	done.NotPublic = traffic.NotPublic
	done.Unreachable = traffic.Unreachable
	done.record.Optional = optional && !done.Stops()

	if err := whyCutShort(ctx, ended, launch.Timeout); err != nil {
		result := record.ResultOf(err)
		if step.Warm && result.Reason == record.Timeout {
			done.record.ExitCode = nil // even if it answered the signal with one
			done.Failure = "took too long"
			return done, nil
		}
		result.Message = "in the prepare step " + prepare.Title(step) + ": " + result.Message
		return done, result
	}
	judged, _ := clip.Trusted().Text()
	if full := limits.OutOfRoom(w.dirs.Scratch, judged); full != nil && done.Failure != "" {
		return done, *full
	}
	if traffic.Exceeded != nil {
		return done, record.Because(record.LimitExceeded,
			"the prepare step %s was cut off: %v", prepare.Title(step), traffic.Exceeded)
	}
	return done, nil
}

func failureOf(run record.Run) string {
	switch {
	case run.Signal != nil:
		return "was killed by " + string(*run.Signal)
	case run.ExitCode == nil:
		return "did not finish"
	case *run.ExitCode != 0:
		return fmt.Sprintf("exited %d", *run.ExitCode)
	}
	return ""
}

// launchStep serves the step's proxy for as long as it runs, and no longer.
func (w *Workspace) launchStep(
	ctx context.Context, index int, step grants.Step, out io.Writer,
) (rerun.Outcome, egress.Report, error) {
	if w.display.Verbose && w.display.Live != nil {
		live := w.display.Redactor.Stream(w.display.Live)
		defer live.Close()
		out = io.MultiWriter(out, live)
	}
	spec := rerun.RunSpec{
		Launch:        gate.LaunchID{Variant: w.needs.variant, Step: index + 1},
		Dirs:          w.nextDirs(0),
		ProxyPassword: rand.Text(),
	}
	defer spec.Dirs.Discard() //nolint:errcheck // closing the session tries again
	known := spec.Dirs.AsKnownWriter(w.terms.Place.Checkout, out)
	defer known.Close()

	proxy := egress.NewProxy(step, spec.ProxyPassword)
	open, shut := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serve := func(listeners rerun.Listeners) {
		if listeners.Proxy != nil {
			serving.Go(func() { proxy.Serve(open, listeners.Proxy) })
		}
		for _, listener := range listeners.Ports {
			port := listener.Addr().(*net.TCPAddr).AddrPort().Port()
			serving.Go(func() { proxy.ServePort(open, listener, port) })
		}
	}
	ended, err := w.runner.Run(ctx, spec, rerun.Handlers{Output: known, Listeners: serve})
	shut()
	serving.Wait()
	_ = ended.Tree.Close() // there may be none
	return ended, proxy.Report(), err
}
