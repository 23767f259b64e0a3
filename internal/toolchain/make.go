package toolchain

import "syscall"

var makeWrapper = runner{
	wrappers:       []string{"make", "gmake"},
	dumpSignal:     syscall.SIGQUIT, // for the stacks of a go test behind it
	influentialEnv: []string{"MAKEFLAGS", "CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"},
	presets: func() []Preset {
		words := allowedWords{flags: []string{
			"-s", "-k", "-j", "-j1", "-j2", "-j4", "-j8", "-j16", "--silent", "--keep-going", "--no-print-directory",
			"--jobs=" + number,
		}}
		return onePreset("make",
			words.wrapperRule("make-test", "make", "test"),
			words.wrapperRule("make-check", "make", "check"))
	},
}

// Makefiles are the files that make looks for.
var Makefiles = []string{"GNUmakefile", "makefile", "Makefile"}
