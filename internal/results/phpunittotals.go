package results

import (
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

var (
	phpunitTotalsLine = lazy.Regexp(`^(?:OK \((\d{1,9}) tests?, \d+ assertions?\)|Tests: (\d{1,9}), Assertions: .*\.)$`)
	phpunitTotalsPart = lazy.Regexp(`, (Errors|Failures|Skipped|Incomplete): (\d{1,9})`)
)

// phpunitTotals reads the closing counts of a PHPUnit that its hook did not reach.
type phpunitTotals struct {
	run    *Run
	counts record.Counts
}

func (p *phpunitTotals) read(l *line) lineMatch {
	totals := phpunitTotalsLine().FindStringSubmatch(l.text)
	if totals == nil {
		return unmatched
	}
	p.run.noteRunner(toolchain.PHPUnit)
	passed := atoi(totals[1] + totals[2])
	for _, part := range phpunitTotalsPart().FindAllStringSubmatch(l.text, -1) {
		s := record.CaseSkipped
		if part[1] == "Errors" || part[1] == "Failures" {
			s = record.CaseFailed
		}
		count(&p.counts, s, atoi(part[2]))
		passed -= atoi(part[2])
	}
	p.counts.Passed += max(passed, 0)
	return matched
}

func (*phpunitTotals) end() string { return "" }

// addToRun counts the tests. If there is a log, these are most likely its tests, delayed by a pipe, and only a
// failure that is otherwise unknown counts.
func (p *phpunitTotals) addToRun(hasLog bool) {
	r := p.run
	if !hasLog || r.counts.Failed+r.counts.Flaky == 0 {
		r.addUnnamed(record.CaseFailed, p.counts.Failed)
	}
	if !hasLog {
		r.addUnnamed(record.CasePassed, p.counts.Passed)
		r.addUnnamed(record.CaseSkipped, p.counts.Skipped)
	}
}
