package bisect

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/exec/internal/question/bisect/culprit"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A lane runs one commit at a time. Runs in a row at one commit share its preparation.
type lane struct {
	// workspace, if not nil, holds the commit at that place in the line.
	workspace  *question.Workspace
	at         int
	isPrepared bool
	prepared   []document.Prepared
}

// A pick is a run to make. With tests, it has only those.
type pick struct {
	at   int
	only []record.Case
}

// tryEach makes each run in a lane of its own, all at once.
func (b *bisection) tryEach(ctx context.Context, picks ...pick) []question.Side {
	sides := make([]question.Side, len(picks))
	var moved []int
	for i, p := range picks {
		b.runs++
		if err := b.move(ctx, i, p.at); err != nil {
			sides[i] = question.NotRun(err)
			continue
		}
		b.lanes[i].workspace.Quiet(fmt.Sprintf("run %d, at %s", b.runs, b.short(p.at)))
		moved = append(moved, i)
	}
	var running sync.WaitGroup
	for _, i := range moved {
		running.Go(func() { sides[i] = b.lanes[i].try(ctx, picks[i].only) })
	}
	running.Wait()
	return sides
}

// move gives a lane the workspace of a commit, unless it has that.
func (b *bisection) move(ctx context.Context, number, at int) error {
	l := &b.lanes[number]
	if l.isPrepared && l.at == at {
		return nil
	}
	if l.workspace != nil {
		l.workspace.Discard()
	}
	*l = lane{at: at}
	listing, err := b.commits.List(ctx, b.line[at])
	if err != nil {
		return err
	}
	l.workspace = b.commits.WorkspaceIn(number, b.session, listing, b.needs[at])
	return nil
}

func (l *lane) try(ctx context.Context, only []record.Case) question.Side {
	if !l.isPrepared {
		prepared, err := l.workspace.Prepare(ctx)
		if err != nil {
			return question.NotPrepared(prepared, err)
		}
		l.prepared = prepared
		l.isPrepared = true
	}
	side := l.workspace.Try(ctx, 1, only...)
	side.Prepared = l.prepared
	return side
}

// alongside adds to the next commit those that would be run after it, if the bad one failed and the others passed.
func (r assessment) alongside(next, most int, confidence float64) []int {
	line := slices.Clone(r.commits)
	commits := []int{next}
	for len(commits) < most {
		if next == len(line)-1 {
			line[next].Failures++
		} else {
			line[next].Passes++
		}
		var state culprit.State
		state, next = culprit.Weigh(line).Decide(confidence)
		if state != culprit.Searching {
			break
		}
		commits = append(commits, next)
	}
	return commits
}
