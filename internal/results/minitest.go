package results

import (
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/toolchain"
)

// Its hook tells the results. The parser is for a wrapper that keeps the hook out.
var minitestFormat = format{
	name:          toolchain.Minitest,
	newParser:     func(r *Run) parser { return &minitestParser{run: r} },
	startPrefixes: append(startingWithDigit(""), minitestOpening),
	diagnostics: []diagnostic{
		usageError("invalid option: ", "minitest options:"),
		usageError("Don't know how to build task 'test'"),
		usageError("No Rakefile found"),
		foundNoTests("Nothing ran for filter: "),
	},
}

const minitestOpening = "# Running:"

var minitestSummary = lazy.Regexp(
	`^(\d{1,9}) (?:runs|tests), \d+ assertions, (\d{1,9}) failures, (\d{1,9}) errors, (\d{1,9}) skips$`)

// A minitestParser reads minitest's closing counts. It learns no names.
type minitestParser struct {
	run    *Run
	inside bool
}

func (m *minitestParser) read(l *line) lineMatch {
	if summary := minitestSummary().FindStringSubmatch(l.text); summary != nil {
		m.inside = false
		failed := atoi(summary[2]) + atoi(summary[3])
		skipped := atoi(summary[4])
		m.run.noteRunner(toolchain.Minitest)
		m.run.addTotal(toolchain.Minitest, "passed", atoi(summary[1])-failed-skipped)
		m.run.addTotal(toolchain.Minitest, "failed", failed)
		m.run.addTotal(toolchain.Minitest, "skipped", skipped)
		return matched
	}
	if l.text == minitestOpening {
		m.end() // the one before it left early
		m.inside = true
	}
	if m.inside {
		return wantsMore
	}
	return unmatched
}

func (m *minitestParser) end() string {
	if m.inside && !m.run.journal.hasReported(toolchain.Minitest) {
		m.run.markCutOff(toolchain.Minitest)
	}
	return ""
}
