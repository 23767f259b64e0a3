package cli

import (
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/report"
)

func (a *app) showCommand() *cobra.Command {
	var asked format
	var verbose bool
	var keyFiles []string
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Print an attempt's record",
		Long: `Print an attempt's record, once its signature has been checked. ID is a unique
start of one, or "last". With no --format, a terminal gets the summary, and a
pipe gets JSON.`,
		Args: cobra.ExactArgs(1),
		Example: "  fornax-acquire-exec log show 019b3c7e-52a1\n" +
			"  fornax-acquire-exec log show last --format markdown",
		RunE: a.action(func(args []string) error { return a.show(args[0], asked, verbose, keyFiles) }),
	}
	formatFlag(cmd.Flags(), &asked)
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "in text, add all output, preparation, usage and limits")
	trustedKeyFlag(cmd.Flags(), &keyFiles)
	return cmd
}

func (a *app) show(id string, asked format, verbose bool, keyFiles []string) error {
	as, err := a.chooseFormat(asked)
	if err != nil {
		return err
	}
	attempt, err := storedAttempt(id, keyFiles)
	if err != nil {
		return err
	}
	r := attempt.Record
	if attempt.Running {
		r.Message = "it is still running; this is what stands if its executor dies"
	}
	if as == asText {
		if verbose {
			a.showOutput(r)
		}
		who := r.Invocation
		a.field(os.Stdout, "what", "%s", r.Summary())
		a.field(os.Stdout, "by", "%s on %s at %s", who.User, who.Host, r.StartedAt.Format(time.RFC3339))
	}
	return a.printRecord(r, as, report.Options{Verbose: verbose, EndOfOutput: !verbose})
}

// showOutput prints all that the record kept of what its prepare steps and its runs printed.
func (a *app) showOutput(r *document.Record) {
	show := func(output record.Masked) {
		if output != "" {
			a.say(os.Stdout, "%s", strings.TrimSuffix(string(output), "\n"))
		}
	}
	for _, part := range r.Parts() {
		for _, step := range part.Prepared {
			show(step.Output)
		}
		for _, run := range part.Runs {
			show(run.Output)
		}
	}
}
