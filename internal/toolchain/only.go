package toolchain

import (
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// The limits of a selection. The kernel takes no word longer than 128 KiB.
const (
	maxChosen      = 1000
	maxChosenBytes = 100 << 10
)

// A choice is the words that narrow a command to some tests.
type choice struct {
	byFlags []string
	byHook  map[record.Runner][]string
}

func cannotChoose(format string, args ...any) error {
	return record.Because(record.BadSelection, format, args...).Try("rerun the whole command, without --failed")
}

// choose narrows the command to tests whose names are untrusted.
func (in Invocation) choose(tests []record.Case) (choice, error) {
	if len(tests) > maxChosen {
		return choice{}, cannotChoose("%d tests failed, which is past the limit of %d", len(tests), maxChosen)
	}
	byRunner := map[*runner][]record.Case{}
	for _, c := range tests {
		r := named(c.Runner)
		// Released records name no runner for a case. For these runners, a name is all that it takes.
		if c.Runner == "" && slices.Contains([]*runner{&goRunner, &cargoRunner, &unittestRunner}, in.direct) {
			r = in.direct
		}
		if r == nil || r.only == nil || strings.ContainsRune(string(c.Name+c.Selector), 0) {
			return choice{}, cannotChoose("%s is not a test that its runner can select", termtext.Word(string(c.Name)))
		}
		byRunner[r] = append(byRunner[r], c)
	}
	chosen := choice{byHook: map[record.Runner][]string{}}
	for _, r := range runners {
		if byRunner[r] == nil {
			continue
		}
		words := r.only(byRunner[r])
		hasHook := r.hookNarrows && slices.Contains(in.hooks(), r.hook)
		switch {
		case words == nil:
			return choice{}, cannotChoose("%s cannot select these tests by their names", r.name)
		case len(strings.Join(words, " ")) > maxChosenBytes:
			return choice{}, cannotChoose("the tests' names are past the limit of %d KiB", maxChosenBytes>>10)
		case hasHook:
			chosen.byHook[r.name] = words
		case r == in.direct:
			chosen.byFlags = words
		default:
			return choice{}, cannotChoose("%s cannot be told which tests to run from behind a wrapper", r.name)
		}
	}
	return chosen, nil
}

// selectors lists the runner's own names for the tests, each once.
func selectors(tests []record.Case) []string {
	var names []string
	for _, c := range tests {
		name := string(c.Selector)
		if name == "" {
			name = string(c.Name)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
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
		names[i] = regexp.QuoteMeta(name)
	}
	if len(names) == 1 {
		return names[0]
	}
	return "(" + strings.Join(names, "|") + ")"
}

// byPattern is the function `only` of a runner with a flag that takes a regular expression.
func byPattern(flag string) func([]record.Case) []string {
	return func(tests []record.Case) []string { return []string{flag + "=^" + anyOf(tests) + "$"} }
}

// RerunArgs are the words that a person can add to the runner's command to run just this test.
func RerunArgs(c record.Case) []record.Masked {
	r := named(c.Runner)
	if r == nil || r.only == nil {
		return nil
	}
	var words []record.Masked
	for _, word := range r.only([]record.Case{c}) {
		words = append(words, record.Masked(word))
	}
	return words
}
