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

// makeMentions reports whether any of the phrases is in the command or its Makefile.
func (r *Run) makeMentions(tree Checkout, phrases ...string) bool {
	text := tree.text(makefileNames...) + strings.Join(r.command.Argv, " ")
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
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
	tail := strings.TrimSpace(makeMoves().ReplaceAllString(output[max(len(output)-4096, 0):], ""))
	last := lastLine(tail)
	if makeIdle().MatchString(last) {
		// A make that another started may be idle, while the one that we started has run tests.
		return !strings.Contains(last, "]: ") || tail == last
	}
	// With -s it says nothing, and in another language it says one line.
	saidLittle := tail == "" || tail == last && strings.HasPrefix(last, "make: ")
	at := nextOperand(r.command.Argv, r.start+1)
	if !saidLittle || !r.isMake() || at == len(r.command.Argv) {
		return false
	}
	return end.Tree.has(r.command.Argv[at]) && !r.makeMentions(end.Tree, ".PHONY", "include ")
}
