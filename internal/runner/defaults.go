package runner

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxScripts bounds the files that are searched for defaults.
const maxScripts = 64

var makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

// yieldToDefaults drops each of our variables that the command's scripts set only if it is unset, as with
// `PYTHONPATH ?= src`. The tests need that value more than we need the hook.
func yieldToDefaults(env map[string]string, ours map[string]bool, scripts string) {
	for name, holdsWords := range ours {
		if strings.Contains(scripts, name) && defaultOf(name, holdsWords).MatchString(scripts) {
			delete(env, name)
		}
	}
}

// defaultOf matches the ways in which make or a shell gives a variable a value that ours would displace or spoil.
func defaultOf(name string, holdsWords bool) *regexp.Regexp {
	ways := []string{
		`\b` + name + `[ \t]*\?=[ \t]*[^\s#]`,
		`\bifndef[ \t]+` + name + `\b`,
		`\$\{` + name + `:?[-=][^}]`,
	}
	if !holdsWords { // make joins the two values with a space
		ways = append(ways, `(?m:^)[^#\t\n]*\b`+name+`[ \t]*\+=`)
	}
	return regexp.MustCompile(strings.Join(ways, "|"))
}

var makeInclude = pattern(`(?m)^[-s]?include[ \t]+(.*)$`)

// scriptsOf joins a command's words, the files that they name, its makefile and what that includes.
func scriptsOf(argv []string, tree Checkout) string {
	names := slices.Clone(argv)
	if slices.Contains(makePrograms, program(argv[recognise(argv).start:])) {
		for _, dir := range slices.Concat([]string{"."}, argv[1:]) { // any word may be that of -C
			for _, name := range makefileNames {
				names = append(names, filepath.Join(dir, name))
			}
		}
	}
	text := strings.Join(argv, " ") + "\n" + tree.text(names[:min(len(names), maxScripts)]...)
	var included []string
	for _, match := range makeInclude().FindAllStringSubmatch(text, maxScripts) {
		included = append(included, strings.Fields(match[1])...)
	}
	return text + tree.text(included[:min(len(included), maxScripts)]...)
}
