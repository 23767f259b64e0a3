package question

import (
	"context"
	"fmt"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/culprit"
	"fornax-acquire-exec/internal/gitobj"
	"fornax-acquire-exec/internal/record"
)

// The defaults and the limit of a Bisect.
const (
	DefaultConfidence = 0.99
	DefaultMaxRuns    = 200
	MostRuns          = 2000
)

// Bisect asks which commit, along first parents, is the first at which the command fails.
type Bisect struct {
	Good, Bad  string
	Confidence float64
	MaxRuns    int
	Carry      []string
}

// Probe implements Question.
func (Bisect) Probe() record.Probe { return record.Bisect }

// Revisions implements Question.
func (q Bisect) Revisions() []string { return []string{q.Good, q.Bad} }

// Check implements Question.
func (q Bisect) Check(ctx context.Context, terms gate.Terms) error {
	history, err := openCommits(terms, q.Carry)
	if err != nil {
		return err
	}
	defer history.Close()
	if err := history.check(ctx, q.Revisions()); err != nil {
		return err
	}
	_, err = q.line(ctx, history)
	return err
}

func (q Bisect) line(ctx context.Context, history *commits) ([]gitobj.Hash, error) {
	good, err := history.Resolve(q.Good)
	if err != nil {
		return nil, err
	}
	bad, err := history.Resolve(q.Bad)
	if err != nil {
		return nil, err
	}
	return history.FirstParents(ctx, good, bad)
}

// A bisection is one answer to Bisect in the making. It knows commits by their place in the line.
type bisection struct {
	Bisect
	session *Session
	history *commits
	line    []gitobj.Hash
	trail   trail

	// site, if not nil, holds the commit at siteAt, which is prepared.
	site     *Site
	siteAt   int
	prepared []record.Prepared
	// atBad is the run that the record keeps: the bad commit's first failure, or else its latest.
	atBad Side
}

// Answer implements Question.
func (q Bisect) Answer(ctx context.Context, s *Session) Findings {
	history, err := openCommits(s.terms, q.Carry)
	if err != nil {
		return Findings{Result: record.ResultOf(err)}
	}
	defer history.Close()
	s.watcher.Progress("reading the commits")
	line, err := q.line(ctx, history)
	if err != nil {
		return Findings{Result: record.ResultOf(err)}
	}
	b := &bisection{Bisect: q, session: s, history: history, line: line, trail: newTrail(len(line))}
	// What is missing at either end is likely to be missing all along, so it is refused at once.
	if _, err := history.list(ctx, line[0]); err != nil {
		return Findings{Result: record.ResultOf(err)}
	}
	bad, err := history.list(ctx, line[b.trail.bad])
	if err != nil {
		return Findings{Result: record.ResultOf(err)}
	}
	code := history.subject(ctx, bad.Commit())

	stopped := b.search(ctx)
	findings := b.atBad.Findings()
	findings.Subject = code
	findings.Bisect, findings.Result = b.conclude(stopped)
	return findings
}

// search runs commits until it knows enough or has made all its runs. An error says what else stopped it.
func (b *bisection) search(ctx context.Context) error {
	for len(b.trail.runs) < b.MaxRuns {
		reading := b.trail.read()
		state, next := reading.decide(b.Confidence)
		if state != culprit.Searching {
			return nil
		}
		side := b.try(ctx, next)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !isOfTheCommit(side.Result) {
			return side.Result
		}
		if next == b.trail.bad && reading.commits[next].Failures == 0 {
			b.atBad = side
		}
		b.trail.add(next, summarise(side), asksToBeSkipped(side))
		b.announce()
	}
	return nil
}

// try runs the command once at a commit. Runs in a row at one commit share its preparation.
func (b *bisection) try(ctx context.Context, at int) Side {
	status := fmt.Sprintf("run %d, at %s", len(b.trail.runs)+1, b.short(at))
	if b.site == nil || b.siteAt != at {
		if err := b.moveTo(ctx, at, status); err != nil {
			side := unrun(err)
			side.Prepared = b.prepared
			return side
		}
	}
	b.site.introduce(status)
	side := b.site.Try(ctx, 1)
	side.Prepared = b.prepared
	return side
}

func (b *bisection) moveTo(ctx context.Context, at int, status string) error {
	b.site = nil
	b.prepared = nil
	listing, err := b.history.list(ctx, b.line[at])
	if err != nil {
		return err
	}
	site, err := b.history.site(ctx, b.session, listing)
	if err != nil {
		return err
	}
	site.Silence()
	site.introduce(status)
	b.prepared, err = site.Prepare(ctx)
	if err != nil {
		return err
	}
	b.site = site
	b.siteAt = at
	return nil
}

// isOfTheCommit is false for trouble with the host or the config, which no other commit would escape.
func isOfTheCommit(result record.Result) bool {
	switch result.Reason {
	case record.ProgramNotFound, record.StartFailed, record.BadCwd, record.BadReportPath,
		record.BadTree, record.TreeUnavailable:
		return true
	}
	return result.Verdict() != record.NotRun
}

// asksToBeSkipped honours the exit code by which a script for `git bisect run` says so.
func asksToBeSkipped(side Side) bool {
	const skipCode = 125
	return len(side.Runs) == 1 && side.Runs[0].ExitCode != nil && *side.Runs[0].ExitCode == skipCode
}

// announce leaves a line on the terminal for the latest run.
func (b *bisection) announce() {
	now := b.trail.read()
	latest := b.trail.runs[len(b.trail.runs)-1]
	news := b.standing(now)
	if now.latest == signNothing {
		news = now.remarks[latest.at].why.Message
	}
	b.session.watcher.Heading(fmt.Sprintf("run %d: %s %s; %s", len(b.trail.runs), b.short(latest.at), now.latest, news))
}

// standing says in a few words how far the search has come.
func (b *bisection) standing(soFar reading) string {
	const worthNaming = 0.05
	suspect := soFar.belief.Likeliest()
	if soFar.commits[b.trail.bad].Failures == 0 || suspect.Weight < worthNaming {
		return "no commit stands out"
	}
	return fmt.Sprintf("%s is likeliest, at %d%%", b.short(suspect.Last), int(100*suspect.Weight))
}

func (b *bisection) short(at int) string { return gitobj.Recorded(b.line[at]).Short() }
