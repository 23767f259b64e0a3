package grants

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// refusal names the word that no grant admits.
func refusal(argv []string, m miss) error {
	if len(argv) == 1 && strings.ContainsAny(argv[0], " \t\n") {
		return record.Because(record.CommandNotArgv,
			"the command is the one word %s, and text is never split into words", termtext.Word(argv[0])).
			Try("give each word separately, without quotes around the whole: -- go test ./...")
	}
	word := "a command that ends there"
	if m.at < len(argv) {
		word = "the word " + termtext.Word(argv[m.at])
	}
	return record.Because(record.PolicyRefused, "gate 2 (executor grants) refuses %s: %s", word, m.why)
}

func outsideRuleRoots(rule Rule, place fspath.Place) error {
	return record.Because(record.PolicyRefused,
		"gate 2 (executor grants): rule %q admits this command, but not in %s", rule.Name, place.Dir).
		Try("to give it all that this rule permits, set in the rule:\n  roots = %s",
			input.TOMLList(append(slices.Clone(rule.Roots), place.Checkout)))
}

// InitLine is the command that grants exactly argv in a checkout, with the steps of the project that it is run in.
func InitLine(place fspath.Place, argv []string) string {
	words := []string{"fornax-acquire-exec", "init", "--root", place.Checkout}
	if place.Dir != place.Checkout {
		words = append(words, "--cwd", place.Dir)
	}
	return termtext.Command(words) + " --write -- " + termtext.Command(argv)
}
