package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/history"
	"fornax-acquire-exec/internal/record"
)

func (a *app) pruneCommand() *cobra.Command {
	var before time.Time
	var names bool
	cmd := &cobra.Command{
		Use:   "prune {ID | --before WHEN}",
		Short: "Drop the text that runs printed; the chain still verifies",
		Long: `Drop the text that runs printed; verdicts, counts and commands stay. --before keeps
the names of tests, for "log tests" and --failed. ID is for after a leak, and drops
those too. It is a unique start of an attempt's ID, or "last".`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("before") == (len(args) > 0) {
				return errors.New("give either an attempt's ID or --before")
			}
			return cobra.MaximumNArgs(1)(cmd, args)
		},
		Example: "  fornax-acquire-exec log prune --before 30d\n" +
			"  fornax-acquire-exec log prune last",
		RunE: a.action(func(args []string) error {
			if len(args) > 0 {
				return a.pruneAttempt(args[0])
			}
			selection := ledger.StartedBefore(before)
			selection.Names = names
			return a.prune(selection)
		}),
	}
	timeFlag(cmd.Flags(), &before, "before", "older than")
	cmd.Flags().BoolVar(&names, "names", false, "with --before, drop the names of tests too")
	return cmd
}

func (a *app) pruneAttempt(id string) error {
	var selection ledger.Selection
	err := withLedger(func(l *ledger.Reader) (err error) {
		selection, err = l.Select(id)
		return err
	})
	if err != nil {
		return err
	}
	if err := a.prune(selection); err != nil || len(selection.SignedText) == 0 {
		return err
	}
	return exitError{record.ExitFailed, fmt.Errorf("these fields are still in the ledger: %s; "+
		"to be rid of them, remove ledger.db, and the next attempt starts a new chain",
		strings.Join(selection.SignedText, ", "))}
}

func (a *app) prune(selection ledger.Selection) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	screen := a.newScreen()
	screen.progress("pruning")
	pruned, err := ledger.Prune(dir, selection)
	screen.clear()
	if errors.Is(err, fs.ErrNotExist) {
		return errNoLedger
	}
	dropped := "output"
	if selection.Names {
		dropped = "output and names"
		err = errors.Join(err, history.Remove(dir))
	}
	attempts := record.Plural(int(pruned.Attempts), "attempt")
	if err != nil && pruned.Attempts == 0 && !errors.Is(err, ledger.ErrTraces) {
		return fmt.Errorf("no output was dropped: %w", err)
	}
	if err != nil {
		return fmt.Errorf("stopped after dropping the %s of %s, and must be run again: %w", dropped, attempts, err)
	}
	if pruned.Version1 > 0 {
		a.say(os.Stderr, "An earlier release stored %s with messages, excerpts and names in the signed part. "+
			"Only the output of runs and prepare steps can be dropped there.",
			record.Plural(int(pruned.Version1), "attempt"))
	}
	if a.wantsJSON() {
		return printJSON(pruned)
	}
	a.say(os.Stdout, "Dropped the %s of %s, which freed %d KiB.", dropped, attempts, pruned.Bytes>>10)
	return nil
}
