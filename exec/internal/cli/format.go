package cli

import (
	"os"

	"github.com/spf13/pflag"

	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/report"
)

// A format is a way of printing a record. It is empty if none was asked for.
type format string

const (
	asText     format = "text"
	asMarkdown format = "markdown"
	asJUnit    format = "junit"
	asJSON     format = "json"
)

func formatFlag(flags *pflag.FlagSet, to *format) {
	choiceFlag(flags, to, "format", "print the record as", asText, asMarkdown, asJUnit, asJSON)
}

// chooseFormat returns the format that was asked for, or else text for a terminal and JSON for a pipe.
func (a *app) chooseFormat(asked format) (format, error) {
	switch {
	case asked == "" && a.wantsJSON():
		return asJSON, nil
	case asked == "":
		return asText, nil
	case a.json && asked != asJSON:
		return "", invalid("--json and --format %s cannot both be met", asked)
	}
	return asked, nil
}

// printRecord writes a record that this home made to stdout.
func (a *app) printRecord(r *document.Record, as format, options report.Options) error {
	switch as {
	case asJSON:
		return report.WriteJSON(os.Stdout, r)
	case asJUnit:
		return report.JUnit(os.Stdout, r)
	}
	options.History = testHistory(r)
	if as == asMarkdown {
		return a.writeReport(os.Stdout, report.Markdown(r, options))
	}
	options.Colour = wantsColour(os.Stdout)
	return a.writeReport(os.Stdout, report.Text(r, options))
}
