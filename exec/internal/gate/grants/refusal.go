package grants

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// refusal names the word that no grant admits, and a config that would.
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
	hint := "to allow exactly this command, add to the config:\n" + Suggest(argv)
	shellScript := slices.Contains(shells, filepath.Base(argv[0])) && len(argv) > 2 && strings.HasPrefix(argv[1], "-")
	preset := presetFor(argv)
	switch {
	case shellScript:
		hint = "instead of a shell, give the directory with --cwd and the words after --, one command at a time;\n" +
			"or, " + hint
	case preset != "" && m.at == 0:
		hint = fmt.Sprintf("run `fornax-acquire-exec init --preset %s`; or, %s", preset, hint)
	}
	return record.Because(record.PolicyRefused, "gate 2 (executor grants) refuses %s: %s", word, m.why).Try("%s", hint)
}

func outsideRuleRoots(rule Rule, place fspath.Place) error {
	return record.Because(record.PolicyRefused,
		"gate 2 (executor grants): rule %q admits this command, but not in %s", rule.Name, place.Dir).
		Try("run `fornax-acquire-exec init` there for a rule of its own; or, to give it all that this rule "+
			"permits, set in the rule:\n  roots = %s", input.TOMLList(append(slices.Clone(rule.Roots), place.Checkout)))
}

// Suggest is the config of a rule that admits exactly argv.
func Suggest(argv []string) string {
	digest := record.Sum([]byte(termtext.Command(argv)))
	name := filepath.Base(argv[0]) + "-" + string(digest[:6])
	return fmt.Sprintf("  [[acquisition_exec.rule]]\n  name = %s\n  reason = \"say why this is safe\"\n  argv = %s",
		input.TOMLString(name), input.TOMLList(argv))
}
