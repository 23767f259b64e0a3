package cli

import (
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/report"
)

// A showFormat is a way of printing a stored record.
type showFormat string

const (
	showText     showFormat = "text"
	showMarkdown showFormat = "markdown"
	showJUnit    showFormat = "junit"
	showJSON     showFormat = "json"
)

func (a *app) showCommand() *cobra.Command {
	var format showFormat
	var keyFiles []string
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Print an attempt's record",
		Long: `Print an attempt's record, once its signature has been checked. ID is a unique
start of one, or "last". With no --format, a terminal gets the output and the
summary, and a pipe gets JSON.`,
		Args: cobra.ExactArgs(1),
		Example: "  fornax-acquire-exec log show 019b3c7e-52a1\n" +
			"  fornax-acquire-exec log show last --format markdown",
		RunE: a.action(func(args []string) error { return a.show(args[0], format, keyFiles) }),
	}
	choiceFlag(cmd.Flags(), &format, "format", "print it as", showText, showMarkdown, showJUnit, showJSON)
	trustedKeyFlag(cmd.Flags(), &keyFiles)
	return cmd
}

func (a *app) show(id string, format showFormat, keyFiles []string) error {
	if a.json && format != "" && format != showJSON {
		return invalid("--json and --format %s cannot both be met", format)
	}
	attempt, err := storedAttempt(id, keyFiles)
	if err != nil {
		return err
	}
	r := attempt.Record
	if attempt.Running {
		r.Message = "it is still running; this is what stands if its executor dies"
	}
	switch {
	case format == showText:
		return a.writeReport(os.Stdout, report.Text(r, reportOptions(r)))
	case format == showMarkdown:
		return a.writeReport(os.Stdout, report.Markdown(r, reportOptions(r)))
	case format == showJUnit:
		return report.JUnit(os.Stdout, r)
	case format == showJSON || a.wantsJSON():
		return report.WriteJSON(os.Stdout, r)
	}
	return a.showWhole(r)
}

func (a *app) showWhole(r *record.Record) error {
	for _, run := range r.AllRuns() {
		if run.Output != "" {
			a.say(os.Stdout, "%s", strings.TrimSuffix(string(run.Output), "\n"))
		}
	}
	a.field(os.Stdout, "what", "%s", r.Summary())
	a.field(os.Stdout, "by", "%s on %s at %s", r.Invocation.User, r.Invocation.Host, r.StartedAt.Format(time.RFC3339))
	return a.writeReport(os.Stdout, report.Text(r, reportOptions(r)))
}
