package question

import (
	"context"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/results"
)

// A Workspace is one tree with its prepare steps and its runs, which build on what those steps wrote.
type Workspace struct {
	*Session
	display Display
	needs   Needs
	// dirs has what all its runs share.
	dirs scratch.Dirs
	// writeOut puts its files at dirs.Source, where another workspace's may have been meanwhile.
	writeOut func(context.Context) error
	// artifactsUnder, if not empty, is where those of its next series of runs go.
	artifactsUnder string
	preparation
}

// Worktree returns a workspace of the working tree. It makes nothing on disk yet.
func (s *Session) Worktree(needs Needs) *Workspace {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &Workspace{
		Session:  s,
		display:  s.Display,
		needs:    needs,
		dirs:     s.checkout.dirs,
		writeOut: func(context.Context) error { return nil },
	}
	w.dirs.Site = len(s.checkout.workspaces) + 1
	s.checkout.workspaces = append(s.checkout.workspaces, w)
	return w
}

// Quiet keeps the workspace's output off the terminal, and puts its name before each status line.
func (w *Workspace) Quiet(name string) {
	w.display.Live = nil
	w.display.Progress = func(status string) { w.Display.Progress(name + ": " + status) }
}

// nextDirs returns directories that no other run of the session has.
func (w *Workspace) nextDirs(worker int) scratch.Dirs {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.runs++
	dirs := w.dirs
	dirs.Run = w.runs
	dirs.Lane = worker
	return dirs
}

// CanNarrow reports whether the command can be made to run just these tests.
func (w *Workspace) CanNarrow(only []record.Case) bool {
	_, err := w.plan.Launch(gate.LaunchID{Variant: w.needs.variant, Only: only})
	return len(only) > 0 && err == nil
}

// Discard removes what the workspace's steps and runs wrote.
func (w *Workspace) Discard() {
	_ = w.dirs.DiscardSite() // closing the session tries again
	w.releaseKept()
}

// A Side is what the runs on one workspace came to.
type Side struct {
	Result record.Result
	// CutShort is set if a prepare step failed or a run did not end by itself. Result says why.
	CutShort bool
	Basis    record.Basis
	Started  Started
	Prepared []document.Prepared
	Services []document.Service
	Runs     []record.Run
	// Tally is nil if the command never ran.
	Tally *results.Tally
}

// NotRun is the Side of a tree that could not be had.
func NotRun(err error) Side { return Side{Result: record.ResultOf(err), CutShort: true} }

// NotPrepared is the Side of a tree whose prepare steps failed.
func NotPrepared(steps []document.Prepared, err error) Side {
	side := NotRun(err)
	side.Prepared = steps
	return side
}

// Test prepares the workspace, and runs the command as often as the Plan says.
func (w *Workspace) Test(ctx context.Context) Side {
	prepared, err := w.Prepare(ctx)
	if err != nil {
		return NotPrepared(prepared, err)
	}
	side := w.Try(ctx, w.terms.Request.Repeat)
	side.Prepared = prepared
	return side
}

// Findings is the side as an answer by itself.
func (side Side) Findings() Findings {
	findings := Findings{
		Result:   side.Result,
		Basis:    side.Basis,
		Started:  side.Started,
		Prepared: side.Prepared,
		Services: side.Services,
		Runs:     side.Runs,
	}
	if side.Tally != nil {
		findings.Tests = side.Tally.Tests()
	}
	return findings
}
