package toolchain

import (
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// CanShuffle reports whether a seed gives a runner's tests another order, in which any few of them keep their places.
func CanShuffle(name record.Runner) bool {
	r := named(name)
	return r != nil && r.seedArgs != nil
}

// Reproduce is a command that needs none of our hooks to run just these tests, if there are any, in the order of the
// seed, if there is one. The tests must be in that order. A wrapper cannot be told either, so the runner
// takes its place, if there is a usual way to start that.
func Reproduce(argv []string, name record.Runner, tests []record.Case, seed record.Seed) []string {
	r := named(name)
	if r == nil || len(tests) == 0 && seed == "" {
		return argv
	}
	if Recognise(argv).direct != r {
		if r.usual == nil {
			return argv
		}
		argv = r.usual
	}
	inv := Recognise(argv)
	var words []string
	if len(tests) > 0 && r.selectArgs != nil {
		words = r.selectArgs(tests)
	}
	if len(words) > 0 && !strings.HasPrefix(words[0], "-") { // they would add to the user's paths
		namesIt := func(word string) bool { return strings.Contains(filepath.Base(word), string(r.name)) }
		own := inv.start + max(slices.IndexFunc(argv[inv.start:], namesIt), 0) + 1
		argv = slices.Concat(argv[:own], r.withoutOperands(argv[own:]))
	}
	if seed != "" && r.seedArgs != nil {
		words = append(words, r.seedArgs(seed)...)
	}
	if r.selectAt != nil {
		return slices.Insert(slices.Clone(argv), inv.start+r.selectAt(argv[inv.start:]), words...)
	}
	return slices.Concat(argv, words)
}

// withoutOperands keeps each word that is a flag, or that may be the value of one.
func (r *runner) withoutOperands(words []string) []string {
	switches := r.presets()[0].Rules[0].Flags
	var kept []string
	mayBeValue := false
	for _, word := range words {
		isFlag := strings.HasPrefix(word, "-")
		if isFlag || mayBeValue {
			kept = append(kept, word)
		}
		mayBeValue = isFlag && !strings.Contains(word, "=") && !slices.Contains(switches, word)
	}
	return kept
}
