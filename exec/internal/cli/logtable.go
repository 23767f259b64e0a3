package cli

import (
	"os"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

const minuteLayout = "2006-01-02 15:04"

// commitCell marks a changed tree with a plus, as git's prompts do.
func commitCell(commit record.Commit, dirty bool) string {
	const digits = 7
	cell := string(commit[:min(digits, len(commit))])
	if dirty {
		cell += "+"
	}
	return cell
}

// printTable aligns cells of untrusted text, and cuts the last of each row to the terminal's width.
// Where that would leave too little of it, the last cell gets a line of its own.
func (a *app) printTable(rows [][]string) {
	const leastRoom = 20
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row[:len(row)-1] {
			_, _ = columns.Write([]byte(a.cell(cell) + "\t")) // a Builder takes every write
		}
		_, _ = columns.Write([]byte("\n"))
	}
	_ = columns.Flush()

	columnsWide := width(os.Stdout)
	for i, start := range strings.Split(aligned.String(), "\n")[:len(rows)] {
		last := a.cell(rows[i][len(rows[i])-1])
		if columnsWide-utf8.RuneCountInString(start) < leastRoom {
			a.say(os.Stdout, "%s", termtext.Shorten(strings.TrimRight(start, " "), columnsWide))
			if i == 0 {
				continue // a line of its own needs no heading
			}
			start = "  "
		}
		a.say(os.Stdout, "%s", termtext.Shorten(start+last, columnsWide))
	}
}

func (a *app) cell(text string) string { return termtext.Line(a.redactor.String(text)) }
