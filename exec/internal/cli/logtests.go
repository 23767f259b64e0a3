package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/ledger/history"
	"fornax-acquire-exec/internal/record"
)

const (
	maxTestPattern = 4096
	// testsOnAScreen is the default for --limit on a terminal.
	testsOnAScreen = 50
)

// A testsQuery is the command line of `log tests`.
type testsQuery struct {
	pattern  string
	dir      string
	limit    int
	keyFiles []string
}

func (a *app) testsCommand() *cobra.Command {
	var query testsQuery
	cmd := &cobra.Command{
		Use:   "tests [PATTERN]",
		Short: "Give each test's passes and failures on this host",
		Long: `Give each test's passes and failures on this host, when and at which commit it
last failed, and whether it has both passed and failed on one clean commit.
PATTERN is a regular expression (RE2) that may match anywhere in a test's name.`,
		Args:    cobra.MaximumNArgs(1),
		Example: "  fornax-acquire-exec log tests\n  fornax-acquire-exec log tests TestLogin --checkout .",
	}
	cmd.RunE = a.action(func(args []string) error {
		if len(args) == 1 {
			query.pattern = args[0]
		}
		if !cmd.Flags().Changed("limit") && !a.wantsJSON() {
			query.limit = testsOnAScreen
		}
		return a.logTests(query)
	})
	flags := cmd.Flags()
	stringFlag(flags, &query.dir, "checkout", "DIR", "only attempts in this checkout")
	countFlag(flags, &query.limit, "limit", "at most N, or 0 for all (default 50 on a terminal)", 0, math.MaxInt32)
	trustedKeyFlag(flags, &query.keyFiles)
	return cmd
}

func (a *app) logTests(query testsQuery) error {
	if len(query.pattern) > maxTestPattern {
		return invalid("the pattern is longer than the limit of %d bytes", maxTestPattern)
	}
	pattern, err := regexp.Compile(query.pattern)
	if err != nil {
		return invalid("%w; a backslash makes a character such as [ stand for itself", err)
	}
	checkout, err := checkoutOf(query.dir)
	if err != nil {
		return invalid("--checkout: %w", err)
	}
	tests := []history.Test{}
	err = withHistorySource(query.keyFiles, func(source history.Source) (err error) {
		tests, err = a.findTests(source, checkout, pattern)
		return err
	})
	if err != nil && !errors.Is(err, errNoLedger) {
		return err
	}
	shown := tests
	if query.limit > 0 {
		shown = tests[:min(query.limit, len(tests))]
	}
	if a.wantsJSON() {
		return printJSON(shown)
	}
	a.testsTable(shown, len(tests)-len(shown))
	return nil
}

// checkoutOf is the checkout that a rerun in dir would name. A directory in which none could run
// now, perhaps because it is gone, stands for itself.
func checkoutOf(dir string) (string, error) {
	if dir == "" {
		return history.AllCheckouts, nil
	}
	if c, err := config.LoadOwn(); err == nil {
		if place, err := c.Locate(dir); err == nil {
			return place.Checkout, nil
		}
	}
	absolute, err := filepath.Abs(dir)
	return fspath.Real(absolute), err
}

func (a *app) findTests(source history.Source, checkout string, pattern *regexp.Regexp) ([]history.Test, error) {
	screen := a.newScreen()
	source.Progress = func(entry, of int64) { screen.progress("indexing " + entryOf(entry, of)) }
	index, err := history.Open(context.Background(), source)
	screen.clear()
	if err != nil {
		return nil, err
	}
	defer index.Close()
	tests, err := index.Tests(checkout, pattern)
	if err != nil {
		return nil, fmt.Errorf("%w; remove %s, and it is made again", err, history.Path(source.Home))
	}
	unverified, err := index.Unverified()
	if unverified > 0 {
		a.say(os.Stderr, "NOT VERIFIED: this leaves out %s that no trusted key signed; see `log verify` and --key",
			record.Plural(int(unverified), "result"))
	}
	return tests, err
}

func (a *app) testsTable(tests []history.Test, more int) {
	if len(tests) == 0 {
		a.say(os.Stdout, "No such test has passed or failed here.")
		return
	}
	table := [][]string{{"PASSES", "FAILURES", "LAST FAILED (UTC)", "AT", "FLAKY AT", "TEST"}}
	for _, test := range tests {
		when := ""
		if test.Failures > 0 {
			when = test.LastFailedAt.Format(minuteLayout)
		}
		name := string(test.Name)
		if test.Suite != "" {
			name += " (" + string(test.Suite) + ")"
		}
		table = append(table, []string{
			strconv.FormatInt(test.Passes, 10),
			strconv.FormatInt(test.Failures, 10),
			when,
			commitCell(test.LastFailedCommit, test.LastFailedDirty),
			commitCell(test.FlakyCommit, false),
			name,
		})
	}
	a.printTable(table)
	if more > 0 {
		a.say(os.Stdout, "and %d more; give a PATTERN, or --limit 0", more)
	}
}
