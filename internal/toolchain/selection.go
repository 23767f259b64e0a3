package toolchain

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
	"fornax-acquire-exec/internal/testname"
)

// The limits of a selection. The kernel takes no word longer than 128 KiB.
const (
	maxSelected      = 20_000
	maxSelectedBytes = 100 << 10
)

// A selection is the words that narrow a command to some tests.
type selection struct {
	byFlags []string
	byHook  map[record.Runner][]string
}

func cannotSelect(format string, args ...any) error {
	return record.Because(record.BadSelection, format, args...).Try("rerun the whole command, without --failed")
}

// selectTests narrows the command to tests whose names are untrusted.
func (inv Invocation) selectTests(tests []record.Case) (selection, error) {
	if len(tests) > maxSelected {
		return selection{}, cannotSelect("%d tests failed, which is past the limit of %d", len(tests), maxSelected)
	}
	byRunner := map[*runner][]record.Case{}
	for _, c := range tests {
		r := named(c.Runner)
		// Released records name no runner for a case. For these runners, a name is all that it takes.
		if c.Runner == "" && slices.Contains([]*runner{&goRunner, &cargoRunner, &unittestRunner}, inv.direct) {
			r = inv.direct
		}
		if r == nil || r.selectArgs == nil || strings.ContainsRune(string(c.Name+c.Selector), 0) {
			name := termtext.Word(string(c.Name))
			return selection{}, cannotSelect("%s is not a test that its runner can select", name)
		}
		byRunner[r] = append(byRunner[r], c)
	}
	selected := selection{byHook: map[record.Runner][]string{}}
	for _, r := range runners {
		if byRunner[r] == nil {
			continue
		}
		words := r.selectArgs(byRunner[r])
		hasHook := r.hookSelects && slices.Contains(inv.hooks(), r.hook)
		switch {
		case words == nil:
			return selection{}, cannotSelect("%s cannot select these tests by their names", r.name)
		case len(strings.Join(words, " ")) > maxSelectedBytes && (!hasHook || r == &goRunner): // its hook is a flag
			return selection{}, cannotSelect("the tests' names are past the limit of %d KiB", maxSelectedBytes>>10)
		case hasHook:
			selected.byHook[r.name] = words
		case r == inv.direct:
			selected.byFlags = words
		default:
			return selection{}, cannotSelect("%s cannot be told which tests to run from behind a wrapper", r.name)
		}
	}
	return selected, nil
}

// selectors lists the runner's own names for the tests, each once.
func selectors(tests []record.Case) []string {
	var names []string
	for _, c := range tests {
		name := string(c.Selector)
		if name == "" {
			name = string(c.Name)
		}
		names = append(names, name)
	}
	return distinct(names)
}

func distinct(words []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(words, func(word string) bool {
		isRepeat := seen[word]
		seen[word] = true
		return isRepeat
	})
}

// operands is selectors for a runner that takes names as plain words. It is nil if one could pass for a flag.
func operands(tests []record.Case) []string {
	names := selectors(tests)
	for _, name := range names {
		if name == "" || strings.ContainsAny(name[:1], "-@+") {
			return nil
		}
	}
	return names
}

// anyOf is a regular expression for the tests' names, in the part of the syntax that all runners share.
func anyOf(tests []record.Case) string {
	names := selectors(tests)
	for i, name := range names {
		names[i] = testname.Pattern(name)
	}
	if len(names) == 1 {
		return names[0]
	}
	return "(" + strings.Join(names, "|") + ")"
}

// byPattern is the function `selectArgs` of a runner with a flag that takes a regular expression.
func byPattern(flag string) func([]record.Case) []string {
	return func(tests []record.Case) []string { return []string{flag + "=^" + anyOf(tests) + "$"} }
}

// withSeed is the function `seedArgs` of a runner with a flag for it, and perhaps another to shuffle at all.
func withSeed(flag string, others ...string) func(record.Seed) []string {
	return func(seed record.Seed) []string { return slices.Concat(others, []string{flag + string(seed)}) }
}

// RerunArgs are the words that a person can add to the runner's command to run just this test.
func RerunArgs(c record.Case) []record.Masked {
	r := named(c.Runner)
	if r == nil || r.selectArgs == nil {
		return nil
	}
	var words []record.Masked
	for _, word := range r.selectArgs([]record.Case{c}) {
		words = append(words, record.Masked(word))
	}
	return words
}
