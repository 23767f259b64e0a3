package toolchain

// shellWrappers are the programs, beside any script, that may start a runner of any language.
var shellWrappers = runner{
	wrappers: []string{
		"sh", "bash", "dash", "zsh", "ksh", "env", "timeout", "just", "task", "mise", "ninja", "cmake", "xvfb-run",
	},
}
