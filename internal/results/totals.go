package results

import (
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
)

// totalsWords are what node's runners call their tests' results.
var totalsWords = map[string]record.Status{
	"pass": record.CasePassed, "passed": record.CasePassed, "passing": record.CasePassed,
	"fail": record.CaseFailed, "failed": record.CaseFailed, "failing": record.CaseFailed,
	"cancelled": record.CaseFailed,
	"skipped":   record.CaseSkipped, "pending": record.CaseSkipped, "todo": record.CaseSkipped,
	// vitest's "expected fail", and ava's "known failure", "uncaught exception" and "unhandled rejection"
	"expected": record.CaseSkipped, "known": record.CaseSkipped,
	"uncaught": record.CaseFailed, "unhandled": record.CaseFailed,
}

// indentedCounts are the starts of mocha's and ava's lines of counts.
var indentedCounts = []string{"  0 ", "  1", "  2", "  3", "  4", "  5", "  6", "  7", "  8", "  9"}

var (
	totalsPart = lazy.Regexp(`(\d{1,9}) (?:tests? |hooks? )?([a-z]+)`)
	// failedFiles is how jest and vitest count files. One that did not load is in no count of tests.
	failedFiles = lazy.Regexp(`^(Test Suites:| Test Files) +[1-9]\d* failed`)
	// writtenSnapshots is also jest's and vitest's.
	writtenSnapshots = lazy.Regexp(`^(Snapshots:|  Snapshots) .*\b[1-9]\d* (written|updated)`)
)

// A totalsParser reads the closing counts of a runner that its hook did not reach. It learns no names.
type totalsParser struct {
	run    *Run
	runner record.Runner
	// line matches a line of counts, such as "1 failed, 2 passed", or one that says that there is no test.
	line lazy.Pattern
}

func byTotals(runner record.Runner, line string) func(*Run) parser {
	compiled := lazy.Regexp(line)
	return func(r *Run) parser { return totalsParser{run: r, runner: runner, line: compiled} }
}

func (t totalsParser) read(l *line) lineMatch {
	if failedFiles().MatchString(l.text) {
		t.run.toolFailure = string(t.runner) + " says that a file of tests failed"
		return matched
	}
	if writtenSnapshots().MatchString(l.text) && !t.run.journal.hasReported(t.runner) {
		t.run.noteSnapshotWritten("")
		return matched
	}
	if !t.line().MatchString(l.text) {
		return unmatched
	}
	t.run.noteRunner(t.runner)
	for _, part := range totalsPart().FindAllStringSubmatch(l.text, -1) {
		t.run.addTotal(t.runner, part[2], atoi(part[1]))
	}
	return matched
}

func (totalsParser) end() string { return "" }

// addTotal counts tests from a runner's closing counts. If its hook has reported, these are most likely the same
// tests, delayed by a pipe, and only a failure that is otherwise unknown counts.
func (r *Run) addTotal(runner record.Runner, word string, n int) {
	s := totalsWords[word]
	isNews := !r.journal.hasReported(runner) || s == record.CaseFailed && r.counts.Failed+r.counts.Flaky == 0
	if isNews {
		r.addUnnamed(s, n)
	}
}
