package toolchain

import (
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
)

// Its hook is hooks/sitecustomize.py.
var unittestRunner = runner{
	name:                   Unittest,
	flagsAt:                pythonModule("unittest"),
	flags:                  []string{"-v"},
	hook:                   &pythonHook,
	hookOnlyBehindWrappers: true,
	staleGuard:             &pythonSources,

	selectArgs:  selectUnittest,
	hookSelects: true,

	presets: unittestPresets,
}

func unittestPresets() []Preset {
	words := allowedWords{
		flags: []string{
			"-v", "-q", "-f", "-b", "--verbose", "--quiet", "--failfast", "--buffer", "--locals", "-k=.+", "-p=[^/]+",
			"--pattern=[^/]+", "-s=" + localDir, "-t=" + localDir, "--start-directory=" + localDir,
			"--top-level-directory=" + localDir,
		},
		args: []string{`\./?`, localPath},
	}
	return presetWithSteps("unittest", prepareUnittest, words.moduleRules("unittest")...)
}

var dottedName = lazy.Regexp(`^[\pL\pN_.-]+$`)

func selectUnittest(tests []record.Case) []string {
	var words []string
	for _, name := range selectors(tests) {
		if !dottedName().MatchString(name) {
			return nil
		}
		words = append(words, "-k=*"+name) // without a *, it would match any name that has this in it
	}
	return words
}

func prepareUnittest(program string) Preparation { return preparePython(program) }
