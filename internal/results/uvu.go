package results

import (
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/toolchain"
)

var uvuFormat = format{
	name:          toolchain.Uvu,
	newParser:     func(r *Run) parser { return &uvuParser{run: r} },
	startPrefixes: []string{"  Total:     "},
}

var uvuTotal = lazy.Regexp(`^  (Total|Passed|Skipped): +(\d{1,9})$`)

// A uvuParser reads the closing counts, for when the hook does not reach uvu. Their total leaves out what was skipped.
type uvuParser struct {
	run   *Run
	total int
}

func (u *uvuParser) read(l *line) lineMatch {
	match := uvuTotal().FindStringSubmatch(l.text)
	if match == nil {
		return unmatched
	}
	n := atoi(match[2])
	switch match[1] {
	case "Total":
		u.total = n
	case "Passed":
		u.run.noteRunner(toolchain.Uvu)
		u.run.addTotal(toolchain.Uvu, "passed", n)
		u.run.addTotal(toolchain.Uvu, "failed", max(u.total-n, 0))
	case "Skipped":
		u.run.addTotal(toolchain.Uvu, "skipped", n)
		return matched
	}
	return wantsMore
}

func (*uvuParser) end() string { return "" }
