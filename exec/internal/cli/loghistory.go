package cli

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/history"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/results"
)

// How long an attempt's answer may wait for the index. What is left is done next time, or by `log tests`.
const (
	summaryTimeout = 2 * time.Second
	updateTimeout  = 250 * time.Millisecond
)

// mostNotes is more than a summary lists of one rerun's failures.
const mostNotes = 200

func withHistorySource(keyFiles []string, use func(history.Source) error) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	return withLedger(func(l *ledger.Reader) error {
		ring, err := trustedKeys(keyFiles)
		if err != nil {
			return err
		}
		return use(history.Source{Home: dir, Ledger: l, Keys: ring})
	})
}

// rerunsWithTests returns r, or those of its steps, that counted tests and are in the ledger.
func rerunsWithTests(r *document.Record) []*document.Record {
	return slices.DeleteFunc(r.Parts(), func(part *document.Record) bool {
		return !part.Probe.TestsOneTree() || part.Tests == nil || part.Command == nil || !part.Recorded
	})
}

// updateHistory is called once an attempt has been reported. Nothing depends on its success.
func updateHistory(r *document.Record) {
	if len(rerunsWithTests(r)) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), updateTimeout)
	defer cancel()
	_ = withHistorySource(nil, func(source history.Source) error { return history.UpdateIfBehind(ctx, source) })
}

type testName struct{ suite, name record.Masked }

// testHistory says of each test that failed in r how it had fared in that checkout: "new",
// "failed 3 of the last 20", or "" if that is not known. It reads nothing until it is asked.
func testHistory(r *document.Record) func(record.Case) string {
	notes := sync.OnceValue(func() map[testName]string {
		notes := map[testName]string{}
		if reruns := rerunsWithTests(r); len(reruns) > 0 {
			// A summary is whole without its notes, and `log tests` says what is wrong.
			_ = withHistorySource(nil, func(source history.Source) error { return addNotes(notes, source, reruns) })
		}
		return notes
	})
	return func(c record.Case) string { return notes()[testName{c.Suite, c.Name}] }
}

func addNotes(notes map[testName]string, source history.Source, reruns []*document.Record) error {
	ctx, cancel := context.WithTimeout(context.Background(), summaryTimeout)
	defer cancel()
	index, err := history.Open(ctx, source)
	if err != nil {
		return err
	}
	defer index.Close()
	// Backwards, so that a test that failed in two steps gets the note of the first.
	for _, rerun := range slices.Backward(reruns) {
		seq, err := source.Ledger.Seq(rerun.ID)
		if err != nil {
			return err
		}
		failures := min(rerun.Tests.Failed+rerun.Tests.Flaky, len(rerun.Tests.Cases), mostNotes)
		for _, c := range rerun.Tests.Cases[:failures] {
			past, known, err := index.Before(seq, rerun.Command.Checkout, c)
			if err != nil {
				return err
			}
			if known {
				notes[testName{c.Suite, c.Name}] = describePast(past, rerun.Tests.Total())
			}
		}
	}
	return nil
}

// describePast does not say that a test always failed if its passes may have been left out of the records.
func describePast(past history.Past, suiteSize int) string {
	if past.Failures == 0 {
		return "new"
	}
	if suiteSize > results.MaxCases && past.Failures == past.Attempts {
		return "failed in " + record.Plural(past.Failures, "earlier attempt")
	}
	return fmt.Sprintf("failed %d of the last %d", past.Failures, past.Attempts)
}
