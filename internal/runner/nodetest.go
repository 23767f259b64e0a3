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

	printsOthers: true,
	newParser:    func(r *Run) parser { return nodeParser{run: r} },
	openers:      []string{markPrefix + "node", noNodeTests},
	signs:        []sign{misused("node: bad option: "), misused("Could not find '")},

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

const noNodeTests = "ℹ tests 0"

// A nodeParser only keeps the text of the spec reporter, with what the tests print, from other parsers.
type nodeParser struct{ run *Run }

func (n nodeParser) read(l *line) tenure {
	switch {
	case l.text == noNodeTests: // with no file to run, no process loads the hook
		n.run.claim(nodeName)
	case strings.HasPrefix(l.text, "ℹ duration_ms "):
		return released
	}
	return held
}

func (nodeParser) end() string { return "" }
