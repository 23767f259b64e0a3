package runner

import (
	"slices"
	"strings"
	"syscall"
)

var makePrograms = []string{"make", "gmake"}

var makeWrapper = runner{
	wraps:      makePrograms,
	dumpSignal: syscall.SIGQUIT, // for the stacks of a go test behind it
	steering:   []string{"MAKEFLAGS", "CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"},
	signs: []sign{
		misused("make: *** No rule to make target 'test'.  Stop."),
		misused("make: *** No rule to make target 'check'.  Stop."),
		misused("make: *** No targets specified and no makefile found."),
	},
	presets: func() []Preset {
		words := admitted{flags: []string{
			"-s", "-k", "-j", "-j1", "-j2", "-j4", "-j8", "-j16", "--silent", "--keep-going", "--no-print-directory",
			"--jobs=" + number,
		}}
		return onePreset("make",
			words.wrapperRule("make-test", "make", "test"),
			words.wrapperRule("make-check", "make", "check"))
	},
}

func (r *Run) isMake() bool {
	return r.wrapper != nil && slices.Contains(makePrograms, program(r.command.Argv[r.start:]))
}

// makeMentions reports whether a word is in the command or its Makefile, or may be in a file that that includes.
func (r *Run) makeMentions(word string, tree Checkout) bool {
	makefile := tree.text("GNUmakefile", "makefile", "Makefile")
	return makefile == "" || strings.Contains(makefile, word) || strings.Contains("\n"+makefile, "\ninclude ") ||
		strings.Contains(strings.Join(r.command.Argv, " "), word)
}

var (
	makeIdle  = pattern(`^g?make(\[\d+\])?: ([` + "`" + `'].*' is up to date|Nothing to be done for .*)\.$`)
	makeMoves = pattern(`(?m)^g?make(\[\d+\])?: (Entering|Leaving) directory .*$`)
)

// makeDidNothing reports whether make took its last target for a file that is up to date.
func (r *Run) makeDidNothing(end Ending) bool {
	if r.wrapper == nil {
		return false
	}
	output := string(end.Run.Output)
	tail := makeMoves().ReplaceAllString(output[max(len(output)-4096, 0):], "")
	if last := lastLine(tail); last != "" {
		// A make that another started may be idle, while the one that we started has run tests.
		return makeIdle().MatchString(last) && (!strings.Contains(last, "]: ") || strings.TrimSpace(tail) == last)
	}
	// With -s, it does not say so.
	target := r.command.Argv[len(r.command.Argv)-1]
	if at := nextOperand(r.command.Argv, r.start+1); at < len(r.command.Argv) {
		target = r.command.Argv[at]
	}
	return r.isMake() && end.Tree.has(target) && !r.makeMentions(".PHONY", end.Tree)
}
