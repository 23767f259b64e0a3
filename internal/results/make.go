package results

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/toolchain"
)

var makeFormat = format{
	diagnostics: []diagnostic{
		usageError("make: *** No rule to make target 'test'.  Stop."),
		usageError("make: *** No rule to make target 'check'.  Stop."),
		usageError("make: *** No targets specified and no makefile found."),
	},
}

// makeMentions reports whether any of the phrases is in the command or its Makefile.
func (r *Run) makeMentions(tree Checkout, phrases ...string) bool {
	text := tree.text(toolchain.Makefiles...) + strings.Join(r.command.Argv, " ")
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

var (
	makeIdle  = lazy.Regexp(`^g?make(\[\d+\])?: ([` + "`" + `'].*' is up to date|Nothing to be done for .*)\.$`)
	makeMoves = lazy.Regexp(`(?m)^g?make(\[\d+\])?: (Entering|Leaving) directory .*$`)
)

// makeDidNothing reports whether make took its last target for a file that is up to date.
func (r *Run) makeDidNothing(end Ending) bool {
	if !r.invocation.IsWrapper() {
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
	target, hasTarget := r.invocation.FirstOperand()
	if !saidLittle || !r.invocation.IsMake() || !hasTarget {
		return false
	}
	return end.Tree.has(target) && !r.makeMentions(end.Tree, ".PHONY", "include ")
}
