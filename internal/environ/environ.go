// Package environ holds a set of environment variables.
package environ

import (
	"maps"
	"slices"
	"strings"
)

// An Env is a set of environment variables.
type Env map[string]string

// Parse reads NAME=value pairs.
func Parse(environ []string) Env {
	env := Env{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

// List is the reverse of Parse. It is never nil, which to os/exec would mean "inherit".
func (e Env) List() []string {
	list := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}
