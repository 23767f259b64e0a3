package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
)

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export",
		Short: "Print the whole chain as JSON Lines",
		Long: `Print the whole chain as JSON Lines. If part of the ledger is damaged, print all
that can be read, name the rest on stderr, and exit 1.`,
		Args:    cobra.NoArgs,
		Example: "  fornax-acquire-exec log export > ledger.jsonl",
		RunE:    a.action(func([]string) error { return withLedger(a.export) }),
	}
}

func (a *app) export(l *ledger.Reader) error {
	var faults []error
	err := ledger.Export(os.Stdout, a.allEntries(l), func(fault error) { faults = append(faults, fault) })
	for _, fault := range faults {
		a.say(os.Stderr, "%s", a.cell(fault.Error()))
	}
	if err != nil || len(faults) == 0 {
		return err
	}
	return exitError{record.ExitFailed, fmt.Errorf("the export is not whole: %s", record.Plural(len(faults), "fault"))}
}

func (a *app) pruneCommand() *cobra.Command {
	var before time.Time
	cmd := &cobra.Command{
		Use:     "prune --before WHEN",
		Short:   "Drop old output; the records and the chain stay whole",
		Args:    cobra.NoArgs,
		Example: "  fornax-acquire-exec log prune --before 30d",
		RunE:    a.action(func([]string) error { return a.prune(before) }),
	}
	timeFlag(cmd.Flags(), &before, "before", "older than")
	cobra.CheckErr(cmd.MarkFlagRequired("before"))
	return cmd
}

func (a *app) prune(before time.Time) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	screen := a.newScreen()
	screen.progress("pruning")
	pruned, err := ledger.Prune(dir, before)
	screen.clear()
	attempts := record.Plural(int(pruned.Attempts), "attempt")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errNoLedger
	case err != nil && pruned.Attempts == 0:
		return fmt.Errorf("no output was dropped: %w", err)
	case err != nil:
		return fmt.Errorf("stopped after dropping the output of %s, and can be run again: %w", attempts, err)
	case a.wantsJSON():
		return printJSON(pruned)
	}
	a.say(os.Stdout, "Dropped the output of %s, which freed %d KiB.", attempts, pruned.Bytes>>10)
	return nil
}
