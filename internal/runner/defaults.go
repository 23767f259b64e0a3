package runner

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxScripts bounds the files that are searched for defaults.
const maxScripts = 64

var makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

// YieldToDefaults drops each hook variable that the command's makefile or script sets only if it is unset, as
// with `PYTHONPATH ?= src`. The tests need that value more than we need the hook. dir is the working directory.
func (l Launch) YieldToDefaults(dir string) {
	if len(l.yielding) == 0 {
		return
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	text := scriptsOf(l.Argv, Checkout{Root: root})
	for name, holdsWords := range l.yielding {
		if strings.Contains(text, name) && defaultOf(name, holdsWords).MatchString(text) {
			delete(l.Env, name)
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
