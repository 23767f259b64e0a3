package results

import (
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/toolchain"
)

var jasmineFormat = format{
	name:          toolchain.Jasmine,
	newParser:     func(r *Run) parser { return jasmineParser{run: r} },
	mayPrintTAP:   true,
	startPrefixes: []string{"1", "2", "3", "4", "5", "6", "7", "8", "9", "Incomplete: fit"},
	diagnostics:   []diagnostic{usageError("Unknown options: "), foundNoTests("Incomplete: No specs found")},
}

var jasmineTotals = lazy.Regexp(`^(\d{1,9}) specs?, (\d{1,9}) failures?(?:, (\d{1,9}) pending specs?)?`)

// A jasmineParser reads the closing counts, for when the hook does not reach jasmine.
type jasmineParser struct{ run *Run }

func (j jasmineParser) read(l *line) lineMatch {
	isFocus := strings.HasPrefix(l.text, "Incomplete: fit() or fdescribe()")
	if isFocus && !j.run.journal.hasReported(toolchain.Jasmine) {
		j.run.noteFocus("")
		return matched
	}
	totals := jasmineTotals().FindStringSubmatch(l.text)
	if totals == nil {
		return unmatched
	}
	failed := atoi(totals[2])
	pending := atoi(totals[3])
	j.run.noteRunner(toolchain.Jasmine)
	j.run.addTotal(toolchain.Jasmine, "failed", failed)
	j.run.addTotal(toolchain.Jasmine, "pending", pending)
	j.run.addTotal(toolchain.Jasmine, "passed", max(atoi(totals[1])-failed-pending, 0))
	return matched
}

func (jasmineParser) end() string { return "" }
