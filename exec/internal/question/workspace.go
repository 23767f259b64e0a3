package question

import (
	"context"

	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

// A Tree is the code that a workspace runs.
type Tree struct {
	// Source is a directory that holds a commit's files. It is empty for the working tree.
	Source string
	// Carried are the paths, relative to the checkout, that it takes from the working tree.
	Carried []string
	Needs   Needs
}

// A Workspace is one tree with its prepare steps and its runs, which build on what those steps wrote.
type Workspace struct {
	*Session
	display Display
	needs   Needs
	// dirs has what all its runs share.
	dirs scratch.Dirs
	preparation
}

// NewWorkspace makes nothing on disk yet.
func (s *Session) NewWorkspace(tree Tree) *Workspace {
	s.mu.Lock()
	defer s.mu.Unlock()
	dirs := s.checkout.dirs
	dirs.Site = len(s.checkout.workspaces) + 1
	dirs.Source = tree.Source
	dirs.Carried = tree.Carried
	w := &Workspace{Session: s, display: s.Display, needs: tree.Needs, dirs: dirs}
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
	Prepared []record.Prepared
	Runs     []record.Run
	// Tally is nil if the command never ran.
	Tally *results.Tally
}

// NotRun is the Side of a tree that could not be had.
func NotRun(err error) Side { return Side{Result: record.ResultOf(err), CutShort: true} }

// Test prepares the workspace, and runs the command as often as the Plan says.
func (w *Workspace) Test(ctx context.Context) Side {
	prepared, err := w.Prepare(ctx)
	if err != nil {
		return Side{Result: record.ResultOf(err), CutShort: true, Prepared: prepared}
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
		Runs:     side.Runs,
	}
	if side.Tally != nil {
		findings.Tests = side.Tally.Tests()
	}
	return findings
}
