// Package bisect asks which commit broke the tests. Package culprit has the statistics.
package bisect

import (
	"context"
	"fmt"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/exec/internal/question/bisect/culprit"
	"fornax-acquire-exec/internal/git"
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

// Probe implements question.Question.
func (Bisect) Probe() record.Probe { return record.Bisect }

// Revisions implements question.Question.
func (q Bisect) Revisions() []string { return []string{q.Good, q.Bad} }

// A bisection is Bisect with its commits read. It knows them by their place in the line.
type bisection struct {
	Bisect
	commits *question.Commits
	line    []git.Hash
	// needs has an entry for each commit of the line.
	needs []question.Needs

	session *question.Session
	log     runLog
	// runs counts all that were made. The log may have fewer.
	runs      int
	lanes     []lane
	narrowing narrowing
	// atBad is the run that the record keeps: the bad commit's first failure, or else its latest.
	atBad question.Side
}

// Gather implements question.Question.
func (q Bisect) Gather(ctx context.Context, checkout *question.Checkout) (question.Gathered, error) {
	commits, err := checkout.Commits(ctx, q.Bad, q.Carry)
	if err != nil {
		return question.Gathered{}, err
	}
	good, err := commits.Resolve(q.Good)
	if err != nil {
		return question.Gathered{}, err
	}
	bad, err := commits.Resolve(q.Bad)
	if err != nil {
		return question.Gathered{}, err
	}
	line, err := commits.FirstParents(ctx, good, bad)
	if err != nil {
		return question.Gathered{}, err
	}
	// What is missing at either end is likely to be missing all along, so it is refused at once.
	for _, end := range []git.Hash{good.Hash, bad.Hash} {
		if _, err := commits.List(ctx, end); err != nil {
			return question.Gathered{}, err
		}
	}

	b := &bisection{Bisect: q, commits: commits, line: line, log: newRunLog(len(line))}
	for _, commit := range line {
		if ctx.Err() != nil {
			return question.Gathered{}, context.Cause(ctx)
		}
		files, err := commits.Files(commit)
		if err != nil {
			return question.Gathered{}, err
		}
		b.needs = append(b.needs, commits.Examine(files))
	}
	return question.Gathered{
		Subject: commits.Subject(ctx, bad),
		Base:    good.Hash.Recorded(),
		MaxRuns: q.MaxRuns,
		Narrows: true,
		Answer:  b.answer,
	}, nil
}

func (b *bisection) answer(ctx context.Context, s *question.Session) question.Findings {
	b.session = s
	b.lanes = make([]lane, s.Lanes(ctx))
	stopped := b.search(ctx)
	findings := b.atBad.Findings()
	findings.Bisect, findings.Result = b.conclude(stopped)
	return findings
}

// search runs commits until it knows enough or has made all its runs. An error says what else stopped it.
func (b *bisection) search(ctx context.Context) error {
	for b.runs < b.MaxRuns {
		soFar := b.log.assess()
		state, next := soFar.decide(b.Confidence)
		left := b.MaxRuns - b.runs
		if b.narrowing.only != nil {
			left -= runsToCheck
			if state != culprit.Searching || !b.mayGoOnNarrowed(soFar) {
				if err := b.endNarrowing(ctx, soFar, state); err != nil {
					return err
				}
				continue
			}
		}
		if state != culprit.Searching {
			return nil
		}
		var picks []pick
		for _, at := range soFar.alongside(next, min(len(b.lanes), left), b.Confidence) {
			picks = append(picks, b.narrowing.pick(at))
		}
		if err := b.observe(ctx, picks); err != nil {
			return err
		}
		b.beginNarrowing(ctx)
	}
	return nil
}

// observe makes some runs, and adds them to the log.
func (b *bisection) observe(ctx context.Context, picks []pick) error {
	sides := b.tryEach(ctx, picks...)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for i, side := range sides {
		at, narrowed := picks[i].at, picks[i].only != nil
		if !isOfTheCommit(side.Result) {
			return side.Result
		}
		if at == b.log.bad && b.log.assess().commits[at].Failures == 0 {
			b.atBad = side
		}
		if !narrowed {
			b.log.add(at, side.Summary(), asksToBeSkipped(side))
		} else if !b.log.addNarrowed(at, side.Summary()) {
			b.narrowing.needsWhole[at] = true
			continue
		}
		b.announce(b.runs - len(sides) + i + 1)
	}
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
func asksToBeSkipped(side question.Side) bool {
	const skipCode = 125
	return len(side.Runs) == 1 && side.Runs[0].ExitCode != nil && *side.Runs[0].ExitCode == skipCode
}

// announce leaves a line on the terminal for the latest run.
func (b *bisection) announce(number int) {
	now := b.log.assess()
	latest := b.log.runs[len(b.log.runs)-1]
	news := b.standing(now)
	if now.latest == foundNothing {
		news = now.notes[latest.at].why.Message
	}
	found := string(now.latest)
	if latest.narrowed {
		found += ", with only the followed tests"
	}
	b.session.Display.Heading(fmt.Sprintf("run %d: %s %s; %s", number, b.short(latest.at), found, news))
}

// standing says in a few words how far the search has come.
func (b *bisection) standing(soFar assessment) string {
	const worthNaming = 0.05
	suspect := soFar.belief.Likeliest()
	if soFar.commits[b.log.bad].Failures == 0 || suspect.Weight < worthNaming {
		return "no commit stands out"
	}
	return fmt.Sprintf("%s is likeliest, at %d%%", b.short(suspect.Last), int(100*suspect.Weight))
}

func (b *bisection) short(at int) string { return b.line[at].Recorded().Short() }
