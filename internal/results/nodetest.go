package results

import (
	"strings"

	"fornax-acquire-exec/internal/toolchain"
)

// Where the hook does not reach `node --test`, its TAP or its closing counts are read.
var nodeFormat = format{
	name:        toolchain.Node,
	newParser:   func(r *Run) parser { return nodeParser{run: r} },
	mayPrintTAP: true,
	openers:     []string{markPrefix + "node", "ℹ tests "},
	signs:       []sign{misused("node: bad option: "), misused("Could not find '")},
}

var nodeTotal = pattern(`^ℹ ([a-z]+) (\d{1,9})$`)

// A nodeParser keeps the spec reporter's text, with what the tests print, from other parsers. It reads the closing
// counts, for when no process has loaded the hook.
type nodeParser struct{ run *Run }

func (n nodeParser) read(l *line) tenure {
	total := nodeTotal().FindStringSubmatch(l.text)
	switch {
	case total != nil:
		n.run.claim(toolchain.Node)
		n.run.addTotal(toolchain.Node, total[1], atoi(total[2]))
	case strings.HasPrefix(l.text, "ℹ duration_ms "):
		return released
	case strings.HasPrefix(l.text, "ℹ tests "):
		return declined
	}
	return held
}

func (nodeParser) end() string { return "" }
