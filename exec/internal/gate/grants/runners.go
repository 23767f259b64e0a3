package grants

import (
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/toolchain"
)

// Why a prefix does not admit a word.
const (
	widens = "a prefix does not admit a flag that can run another program, load other configuration or change directory"
	leaves = "a prefix does not admit a path that leaves the checkout"
)

// A guard applies what a runner's file lists as its risky flags.
type guard toolchain.Guard

// runnerMiss checks the words from tail on: those before it are the operator's own.
func runnerMiss(argv []string, tail int, inside func(string) bool) *miss {
	for _, listed := range toolchain.Guards() {
		g := guard(listed)
		if !g.applies(argv) {
			continue
		}
		for i := tail; i < len(argv); i++ {
			if g.widens(argv[:i], argv[i]) {
				return &miss{i, widens}
			}
			if !g.isPattern(argv[i-1], argv[i]) && leavesCheckout(argv[i], inside) {
				return &miss{i, leaves}
			}
		}
	}
	return nil
}

// applies looks past launchers and global flags: `uv run pytest` and `go -C dir test` both count.
func (g guard) applies(argv []string) bool {
	at := slices.IndexFunc(argv, func(word string) bool { return slices.Contains(g.Programs, filepath.Base(word)) })
	if at < 0 {
		return false
	}
	isVerb := func(word string) bool { return slices.Contains(g.Verbs, word) }
	return len(g.Verbs) == 0 || slices.ContainsFunc(argv[at+1:], isVerb)
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") && word != "--" }

// isPattern reports whether a word is, or holds, the value of a flag that takes a pattern.
func (g guard) isPattern(previous, word string) bool {
	if strings.HasPrefix(word, "-") {
		return slices.Contains(g.Patterns, flagName(word))
	}
	return isFlag(previous) && !strings.Contains(previous, "=") && slices.Contains(g.Patterns, flagName(previous))
}

func (g guard) expands(word string) bool { return word != "" && strings.Contains(g.Sigils, word[:1]) }

// runnerExpands reports whether a word stands for other words, as pytest's @FILE does even after a flag.
func runnerExpands(argv []string, word string) bool {
	return slices.ContainsFunc(toolchain.Guards(), func(listed toolchain.Guard) bool {
		g := guard(listed)
		return g.expands(word) && g.applies(argv)
	})
}

// widens reports whether a word makes the runner do more than run the checkout's tests.
func (g guard) widens(before []string, word string) bool {
	if !isFlag(word) {
		return g.expands(word)
	}
	name := flagName(word)
	isForWrapper := len(g.Own) > 0 && !slices.Contains(before, "--")
	if slices.Contains(g.Long, name) || isForWrapper && !slices.Contains(g.Own, name) {
		return true
	}
	if strings.HasPrefix(word, "--") {
		return false
	}
	cluster := word[1:]
	if value := strings.IndexAny(cluster, g.Valued); value >= 0 {
		cluster = cluster[:value]
	}
	return strings.ContainsAny(cluster, g.Short)
}

// leavesCheckout reports whether a word, or a flag's value, has a path that leads out of the checkout.
func leavesCheckout(word string, inside func(string) bool) bool {
	value := word
	if isFlag(word) {
		_, value, _ = strings.Cut(word, "=")
	}
	// A path may also stand after a separator: --cov-report=xml:/etc/x, -coverpkg=./a,../b.
	parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(":,=", r) })
	return slices.ContainsFunc(append(parts, value), func(path string) bool {
		return strings.HasPrefix(path, "~") || strings.HasPrefix(path, "$") || !inside(path)
	})
}

// flagName strips the dashes, the value and the "test." that Go allows.
func flagName(word string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
	return strings.TrimPrefix(name, "test.")
}
