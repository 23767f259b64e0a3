package setup

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/prepare"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
	"fornax-acquire-exec/internal/toolchain"
)

// entryFor is the entry that grants exactly one command. Its name tells it from another project's.
func (w Wanted) entryFor(argv []string) (grants.Entry, error) {
	if err := grants.CheckArgv(argv); err != nil {
		return grants.Entry{}, err
	}
	if len(argv) == 1 && strings.ContainsAny(argv[0], " \t\n") {
		return grants.Entry{}, errors.New("the command is one word, and text is never split: leave out the quotes")
	}
	if strings.Contains(argv[0], "=") {
		return grants.Entry{}, errors.New("no shell reads the command, so set its variables with env: -- env " +
			termtext.Command(argv))
	}
	digest := record.Sum([]byte(termtext.Command(slices.Concat(w.Roots, argv))))
	entry := grants.Entry{StepsOf: stepsFor(argv, w.tree())}
	entry.Name = filepath.Base(argv[0]) + "-" + string(digest[:6])
	entry.Reason = "the operator gave this command to init"
	entry.Argv = argv
	if toolchain.Starts(argv) {
		entry.MinTests = 1
	}
	return entry, nil
}

// stepsFor names the presets whose steps a command needs: its own runner's or, for a wrapper, those that the
// manifests call for. The tree chooses only among the presets' names.
func stepsFor(argv []string, tree prepare.Tree) []string {
	inVirtualenv := tree.Needs(grants.Step{When: []string{filepath.Join(filepath.Dir(argv[0]), "../pyvenv.cfg")}})
	if strings.Contains(argv[0], "/") && inVirtualenv {
		return nil
	}
	for _, preset := range toolchain.Presets() {
		startsIt := func(rule toolchain.PresetRule) bool {
			return slices.Equal(rule.Argv, argv[:min(len(rule.Argv), len(argv))])
		}
		if preset.Prepare != nil && slices.ContainsFunc(preset.Rules, startsIt) {
			return []string{preset.Name}
		}
	}
	var names []string
	for _, proposal := range tree.Propose() {
		writesMakefile := proposal.Preset == "cmake" && isMakeHere(argv)
		if writesMakefile || slices.Contains(fetchers, proposal.Preset) {
			names = append(names, proposal.Preset)
		}
	}
	return names
}

// isMakeHere reports whether the command is make, with the makefile of the working directory.
func isMakeHere(argv []string) bool {
	namesAnother := func(word string) bool {
		return strings.HasPrefix(word, "-C") || strings.HasPrefix(word, "-f") ||
			strings.HasPrefix(word, "--directory") || strings.HasPrefix(word, "--file")
	}
	return toolchain.Recognise(argv).IsMake() && !slices.ContainsFunc(argv, namesAnother)
}

// fetchers are the presets whose steps get a project's dependencies, whatever then runs its tests.
var fetchers = []string{"go", "cargo", "npm", "pnpm", "yarn", "pytest", "maven", "gradle"}
