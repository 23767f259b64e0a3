// Package stepscript holds the scripts of the presets' prepare steps and services, where no single command can do
// the work safely. Each runs in the sandbox.
package stepscript

import (
	"embed"
	"io/fs"
)

// Variable is where a step finds the text of its script.
const Variable = "FORNAX_STEP_SCRIPT"

//go:embed *.gradle *.js *.py *.sh
var scripts embed.FS

// A Name is that of a file in this directory.
type Name string

// Text is the script, or empty if there is none of that name.
func (n Name) Text() string {
	text, _ := scripts.ReadFile(string(n))
	return string(text)
}

// Names lists the scripts.
func Names() []string {
	names, _ := fs.Glob(scripts, "*") // the pattern is well formed
	return names
}
