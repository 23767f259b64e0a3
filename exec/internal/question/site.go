package question

import (
	"context"

	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/results"
)

// A Tree is the code that a site runs. The zero value is the working tree.
type Tree struct {
	// Source is a directory that holds a commit's files.
	Source string
	// Carried are the paths, relative to the checkout, that it takes from the working tree.
	Carried []string
}

// A Site is one tree with its prepare steps and its runs, which build on what those steps wrote.
type Site struct {
	*Session
	watcher Watcher
	// dirs has what all its runs share.
	dirs scratch.Dirs
	preparation
}

// NewSite makes nothing on disk yet.
func (s *Session) NewSite(tree Tree) *Site {
	s.mu.Lock()
	defer s.mu.Unlock()
	dirs := scratch.Dirs{Scratch: s.scratch.Path, Site: len(s.sites) + 1, Source: tree.Source, Carried: tree.Carried}
	site := &Site{Session: s, watcher: s.watcher, dirs: dirs}
	s.sites = append(s.sites, site)
	return site
}

// Silence keeps the site's output off the terminal.
func (site *Site) Silence() { site.watcher.Live = nil }

// introduce puts a few words before each of the site's status lines.
func (site *Site) introduce(words string) {
	site.watcher.Progress = func(status string) { site.Session.watcher.Progress(words + ": " + status) }
}

// nextDirs returns directories that no other run of the session has.
func (site *Site) nextDirs(lane int) scratch.Dirs {
	site.mu.Lock()
	defer site.mu.Unlock()
	site.runs++
	dirs := site.dirs
	dirs.Run = site.runs
	dirs.Lane = lane
	return dirs
}

// Discard removes what the site's steps and runs wrote.
func (site *Site) Discard() {
	_ = site.dirs.DiscardSite() // closing the session tries again
	site.releaseKept()
}

// A Side is what the runs on one site came to.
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

// unrun is the Side of a tree that could not be had.
func unrun(err error) Side { return Side{Result: record.ResultOf(err), CutShort: true} }

// Test prepares the site, and runs the command as often as the Plan says.
func (site *Site) Test(ctx context.Context) Side {
	prepared, err := site.Prepare(ctx)
	if err != nil {
		return Side{Result: record.ResultOf(err), CutShort: true, Prepared: prepared}
	}
	side := site.Try(ctx, site.terms.Request.Repeat)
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
