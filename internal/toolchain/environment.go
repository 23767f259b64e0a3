package toolchain

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// An environment gathers the variables that hooks add.
type environment struct {
	given, added map[string]string
	// spaceSeparated marks the added variables that are lists with spaces between.
	spaceSeparated map[string]bool
	reports        string
	offline        bool
	selected       map[record.Runner][]string
	seed           record.Seed
	argv           []string
	usesGinkgo     bool
}

func newEnvironment(c Command, selected selection) *environment {
	return &environment{
		given:          c.Env,
		added:          map[string]string{},
		spaceSeparated: map[string]bool{},
		reports:        c.Reports,
		offline:        c.Offline,
		selected:       selected.byHook,
		seed:           c.Seed,
		argv:           c.Argv,
		usesGinkgo:     c.Scripts.Ginkgo,
	}
}

// path is where the command finds one of the hooks' files.
func (e *environment) path(name string) string { return e.reports + "/" + name }

// extend adds a value to a variable that holds a list.
func (e *environment) extend(name, separator, value string) {
	if before := cmp.Or(e.added[name], e.given[name]); before != "" {
		value = before + separator + value
	}
	e.added[name] = value
	e.spaceSeparated[name] = separator == " "
}

// dropDefaulted drops each of our variables that a script sets only if it is unset, as with `PYTHONPATH ?= src`.
// The tests need that value more than we need the hook.
func (e *environment) dropDefaulted(defaults []string) {
	for _, name := range defaults {
		if _, isGiven := e.given[name]; !isGiven {
			delete(e.added, name)
		}
	}
}

// setDefault sets a variable unless the operator has.
func (e *environment) setDefault(name, value string) {
	if e.given[name] == "" {
		e.added[name] = value
	}
}

// Dropped names the variables of environ that select tests or change the build, and that are not among
// those passed on to the command.
func Dropped(environ []string, passed map[string]string) []string {
	dropped := map[string]bool{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		_, isPassed := passed[name]
		isInfluential := func(r *runner) bool { return slices.Contains(r.influentialEnv, name) }
		if value != "" && !isPassed && slices.ContainsFunc(runners, isInfluential) {
			dropped[name] = true
		}
	}
	return slices.Sorted(maps.Keys(dropped))
}
