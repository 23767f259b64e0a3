package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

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
