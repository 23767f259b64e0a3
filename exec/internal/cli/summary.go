package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/report"
)

// The terminal's codes for colours.
const (
	red    = 31
	green  = 32
	yellow = 33
)

// field writes one labelled line of untrusted text.
func (a *app) field(to *os.File, label, format string, args ...any) {
	a.say(to, "%s", report.Field(label, fmt.Sprintf(format, args...)))
}

// reportOptions are for a record that this home made.
func (a *app) reportOptions(to *os.File, r *record.Record) report.Options {
	return report.Options{Colour: wantsColour(to), History: testHistory(r)}
}

func wantsColour(to *os.File) bool { return paint(to, red, "") != "" }

// summarize is a record of this home, for a person.
func (a *app) summarize(to *os.File, r *record.Record) {
	a.writeReport(to, report.Text, r, a.reportOptions(to, r))
}

// conclusion is what a person must not miss, even when the record goes to a program.
func (a *app) conclusion(to *os.File, r *record.Record) {
	a.writeReport(to, report.Conclusion, r, report.Options{Colour: wantsColour(to)})
}

// A renderer is one of package report's formats.
type renderer func(io.Writer, *record.Record, report.Options) error

// writeReport masks this process's secrets too, which need not be those of the one that made the record.
func (a *app) writeReport(to *os.File, render renderer, r *record.Record, options report.Options) {
	var text strings.Builder
	_ = render(&text, r, options) // a Builder takes every write
	fmt.Fprint(to, a.redactor.String(text.String()))
}
