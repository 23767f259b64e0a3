package cli

import (
	"fmt"
	"os"

	"fornax-acquire-exec/internal/record/report"
)

// field writes one labelled line of untrusted text.
func (a *app) field(to *os.File, label, format string, args ...any) {
	a.say(to, "%s", report.Field(label, fmt.Sprintf(format, args...)))
}

// writeReport masks this process's secrets too, which need not be those of the one that made the record.
func (a *app) writeReport(to *os.File, text string) error {
	_, err := to.WriteString(a.redactor.String(text))
	return err
}
