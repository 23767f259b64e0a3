package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/exec/internal/attempt"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// shortID is enough of an ID to tell attempts apart: the time and a counter.
const shortID = 18

func (a *app) listCommand() *cobra.Command {
	filter := ledger.Filter{Limit: 50}
	var commit string
	var keyFiles []string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List attempts, newest first",
		Args:  cobra.NoArgs,
		Example: "  fornax-acquire-exec log list --verdict fail --since 2h\n" +
			"  fornax-acquire-exec log list --commit HEAD",
		RunE: a.action(func([]string) error {
			var err error
			filter.Commit, err = commitPrefix(commit)
			if err != nil {
				return invalid("--commit: %w", err)
			}
			return a.list(filter, keyFiles)
		}),
	}
	flags := cmd.Flags()
	choiceFlag(flags, &filter.Verdict, "verdict", "only", record.Verdicts...)
	choiceFlag(flags, &filter.Probe, "probe", "only", record.Probes...)
	stringFlag(flags, &commit, "commit", "REV", "only this commit: the start of a SHA, HEAD, a branch or a tag")
	timeFlag(flags, &filter.Since, "since", "from")
	timeFlag(flags, &filter.Until, "until", "up to")
	countFlag(flags, &filter.Limit, "limit", "at most N, or 0 for all (default 50)", 0, math.MaxInt32)
	trustedKeyFlag(flags, &keyFiles)
	return cmd
}

// commitPrefix takes hex digits as they are, and looks any other revision up in this checkout.
func commitPrefix(revision string) (record.Commit, error) {
	if lower := strings.ToLower(revision); strings.Trim(lower, "0123456789abcdef") == "" {
		return record.Commit(lower), nil
	}
	c, err := config.LoadOwn()
	if err != nil {
		return "", err
	}
	place, err := c.Locate(".")
	if err != nil {
		return "", fmt.Errorf("%s can be looked up only in an allowed checkout: %s", revision, err.Error())
	}
	return attempt.Resolve(context.Background(), c, place, revision)
}

func (a *app) list(filter ledger.Filter, keyFiles []string) error {
	var attempts []ledger.Listed
	err := withLedger(func(l *ledger.Reader) error {
		ring, err := trustedKeys(keyFiles)
		if err != nil {
			return err
		}
		attempts, err = l.List(filter, ring)
		return err
	})
	if err != nil && !errors.Is(err, errNoLedger) && len(attempts) == 0 {
		return err
	}
	rows := make([]listRow, len(attempts))
	for i, attempt := range attempts {
		rows[i] = newListRow(attempt)
	}
	if !a.wantsJSON() {
		a.listTable(rows)
	} else if err := printJSON(rows); err != nil {
		return err
	}
	if err != nil && !errors.Is(err, errNoLedger) {
		return fmt.Errorf("older attempts cannot be listed: %w", err)
	}
	return a.reportUnverified(attempts)
}

// reportUnverified fails if an entry was edited. One of a key that is not at hand is only a warning.
func (a *app) reportUnverified(attempts []ledger.Listed) error {
	var ofUnknownKey *ledger.Break
	for _, attempt := range attempts {
		if attempt.Broken == nil {
			continue
		}
		if _, unknown := errors.AsType[ledger.UnknownKeyError](attempt.Broken); !unknown {
			return notVerified(attempt.Broken)
		}
		ofUnknownKey = cmp.Or(ofUnknownKey, attempt.Broken)
	}
	if ofUnknownKey != nil {
		a.say(os.Stderr, "NOT VERIFIED: %v", ofUnknownKey)
	}
	return nil
}

// A listRow of an entry that does not hold has only ID, StartedAt and Unverified.
type listRow struct {
	ID         record.ID      `json:"id"`
	StartedAt  time.Time      `json:"started_at"`
	Unverified string         `json:"unverified,omitempty"`
	Probe      record.Probe   `json:"probe,omitempty"`
	Verdict    record.Verdict `json:"verdict,omitempty"`
	Reason     record.Reason  `json:"reason,omitempty"`
	Running    bool           `json:"running,omitempty"`
	Checkout   string         `json:"checkout,omitempty"`
	Commit     record.Commit  `json:"commit,omitempty"`
	Dirty      *bool          `json:"dirty,omitempty"`
	Tests      *record.Counts `json:"tests,omitempty"`
	Summary    string         `json:"summary"`
}

func newListRow(attempt ledger.Listed) listRow {
	row := listRow{ID: attempt.ID, StartedAt: time.UnixMilli(attempt.StartedMS).UTC()}
	if attempt.Broken != nil {
		row.Unverified = attempt.Broken.Err.Error()
		return row
	}
	row.Probe = attempt.Probe
	row.Verdict = attempt.Verdict
	row.Running = attempt.Running
	row.Checkout = attempt.Checkout
	row.Commit = attempt.Commit
	row.Dirty = attempt.Dirty
	row.Tests = attempt.Tests
	row.Summary = attempt.Summary
	if !attempt.Running {
		row.Reason = attempt.Reason
	}
	return row
}

func (row listRow) result() string {
	switch {
	case row.Unverified != "":
		return "UNVERIFIED"
	case row.Running:
		return "running"
	case row.Reason == record.Interrupted:
		return string(row.Reason)
	case row.Verdict == record.NotRun:
		return string(row.Reason.Meaning().Outcome)
	}
	return string(row.Verdict)
}

// what tells a review or a diagnosis from a rerun of the same command.
func (row listRow) what() string {
	if row.Probe == record.Review || row.Probe == record.Diagnose {
		return string(row.Probe) + ": " + row.Summary
	}
	return row.Summary
}

// counts gives the tests that passed out of those that ran.
func (row listRow) counts() string {
	if row.Tests == nil {
		return ""
	}
	return fmt.Sprintf("%d/%d", row.Tests.Passed, row.Tests.Total()-row.Tests.Skipped)
}

func (a *app) listTable(rows []listRow) {
	const longestCheckout = 16
	table := [][]string{{"ID", "STARTED (UTC)", "RESULT", "PASSED", "CHECKOUT", "COMMIT", "WHAT"}}
	for _, row := range rows {
		_, checkout := filepath.Split(row.Checkout)
		table = append(table, []string{
			string(row.ID[:min(shortID, len(row.ID))]),
			row.StartedAt.Format(minuteLayout),
			row.result(),
			row.counts(),
			termtext.Shorten(checkout, longestCheckout),
			commitCell(row.Commit, row.Dirty != nil && *row.Dirty),
			row.what(),
		})
	}
	a.printTable(table)
}
