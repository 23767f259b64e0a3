package runner

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

const nodeName record.Runner = "node"

// nodeRunner is `node --test`. Its hook is hooks/nodetest.js. Where that does not reach, its TAP is read.
var nodeRunner = runner{
	name: nodeName,
	at: func(argv []string) int {
		if program(argv) != "node" {
			return 0
		}
		return slices.Index(argv, "--test") + 1
	},
	hook: &nodeHook,

	newParser: func(r *Run) parser { return nodeParser{run: r} },
	openers:   []string{markPrefix + "node", "ℹ tests "},
	signs:     []sign{misused("node: bad option: "), misused("Could not find '")},

	only: byPattern("--test-name-pattern"),

	presets: func() []Preset {
		words := admitted{
			flags: []string{
				"--test-only", "--test-force-exit", "--experimental-test-coverage", "--test-name-pattern=.+",
				"--test-skip-pattern=.+", "--test-concurrency=" + number, "--test-timeout=" + number,
				"--test-reporter=spec|tap|dot",
			},
			args: []string{`\./?`, localPath},
		}
		return onePreset("node", words.runnerRule("node-test", "node", "--test"))
	},
}

var nodeTotal = pattern(`^ℹ ([a-z]+) (\d{1,9})$`)

// A nodeParser keeps the spec reporter's text, with what the tests print, from other parsers. It reads the closing
// counts, for when no process has loaded the hook.
type nodeParser struct{ run *Run }

func (n nodeParser) read(l *line) tenure {
	total := nodeTotal().FindStringSubmatch(l.text)
	switch {
	case total != nil:
		n.run.claim(nodeName)
		n.run.addTotal(nodeName, total[1], atoi(total[2]))
	case strings.HasPrefix(l.text, "ℹ duration_ms "):
		return released
	case strings.HasPrefix(l.text, "ℹ tests "):
		return declined
	}
	return held
}

func (nodeParser) end() string { return "" }
