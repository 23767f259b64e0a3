package sandbox

import (
	"maps"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/runner"
)

// An Env is a set of environment variables.
type Env map[string]string

// ParseEnv reads NAME=value pairs.
func ParseEnv(environ []string) Env {
	env := Env{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

// List is the reverse of ParseEnv. It is never nil, which to os/exec would mean "inherit".
func (e Env) List() []string {
	list := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// plainVariables say who and where the user is. GOFLAGS, NODE_OPTIONS, PYTHONPATH and their kin are
// neither here nor among the toolchains' variables, because they name code to run.
var plainVariables = []string{
	"PATH", "HOME", "USER", "LOGNAME", "TZ", "TMPDIR",
	"LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_COLLATE", "LC_MESSAGES",
	"SUDO_UID", // git trusts that user's checkouts
}

// Allowed returns what a child gets of e: what toolchains need to find themselves, and the named variables.
func (e Env) Allowed(pass []string) Env {
	names := slices.Clone(plainVariables)
	for _, toolchain := range runner.Toolchains {
		names = append(names, toolchain.Variables...)
		for _, install := range toolchain.Installs {
			names = append(names, install.Variable)
		}
		for _, c := range toolchain.Caches {
			names = append(names, c.Variable)
		}
	}
	allowed := Env{}
	for name, value := range e {
		withLogin := strings.Contains(value, "://") && strings.Contains(value, "@")
		harmless := name != "" && slices.Contains(names, name) && !withLogin
		if harmless || slices.Contains(pass, name) {
			allowed[name] = value
		}
	}
	allowed["FORNAX_ACQUIRE_EXEC"] = "1"
	return allowed
}
