// Package diagnose asks why a test fails. It hunts for a failure, and package cause explains it.
package diagnose

import (
	"context"
	"fmt"
	"regexp"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/exec/internal/question/diagnose/cause"
	"fornax-acquire-exec/internal/record"
)

// The default and the limit of Diagnose.MaxRuns.
const (
	DefaultMaxRuns = 200
	MostRuns       = 2000
)

// maxExplained is how many of the failures of one run are explained.
const maxExplained = 3

// Diagnose asks under which conditions a test fails.
type Diagnose struct {
	// Test, if not nil, matches the names of the only tests whose failures count.
	Test *regexp.Regexp
	// At is the revision to run, or empty for the working tree.
	At      string
	Carry   []string
	MaxRuns int
}

// Probe implements question.Question.
func (Diagnose) Probe() record.Probe { return record.Diagnose }

// Revisions implements question.Question.
func (q Diagnose) Revisions() []string {
	if q.At == "" {
		return nil
	}
	return []string{q.At}
}

// Gather implements question.Question.
func (q Diagnose) Gather(ctx context.Context, checkout *question.Checkout) (question.Gathered, error) {
	tree, err := checkout.OneTree(ctx, q.At, q.Carry)
	if err != nil {
		return question.Gathered{}, err
	}
	answer := func(ctx context.Context, s *question.Session) question.Findings {
		return newBench(q, tree.Workspace(s), checkout.Terms.Request.Argv).answer(ctx)
	}
	return question.Gathered{
		Subject: tree.Subject,
		MaxRuns: q.MaxRuns,
		Narrows: true,
		Varies:  true,
		Answer:  answer,
	}, nil
}

func (b *bench) answer(ctx context.Context) question.Findings {
	prepared, err := b.workspace.Prepare(ctx)
	if err != nil {
		return question.NotPrepared(prepared, err).Findings()
	}
	b.lanes = b.workspace.Lanes(ctx)
	first, last, failed := b.hunt(ctx)
	last.side.Prepared = prepared
	findings := last.side.Findings()
	if len(failed) == 0 {
		findings.Result = b.notReproduced()
		return findings
	}

	failingRun := describeRun(last.number, last.trial)
	for _, test := range failed[:min(len(failed), maxExplained)] {
		b.workspace.Display.Heading(fmt.Sprintf("%s failed in %s; looking for the cause", b.nameOf(test), failingRun))
		lab := &lab{bench: b, ctx: ctx, test: test}
		var earlier []cause.Observation
		if first != last {
			earlier = append(earlier, lab.observe(first))
		}
		found := cause.Explain(lab, lab.observe(last), earlier...)
		// "Always" and "chance" can be said only once every other cause has been tried.
		if lab.refused && found.With.Runs == 0 {
			break
		}
		findings.Diagnosis = append(findings.Diagnosis, lab.describe(found))
	}
	findings.Result = b.conclude(findings.Diagnosis, failed)
	return findings
}
