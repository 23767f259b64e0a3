package runner

import (
	"slices"
	"strings"
)

var steering = []string{"GOFLAGS", "GOEXPERIMENT", "PYTEST_ADDOPTS", "PYTHONPATH", "NODE_OPTIONS", "RUSTFLAGS"}

// Dropped names the variables of environ that select tests or change the build, and that are not among
// those passed on to the command.
func Dropped(environ []string, passed map[string]string) []string {
	var dropped []string
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		_, isPassed := passed[name]
		if value != "" && !isPassed && slices.Contains(steering, name) {
			dropped = append(dropped, name)
		}
	}
	slices.Sort(dropped)
	return slices.Compact(dropped)
}
