package sandbox

import (
	"maps"
	"slices"
	"strings"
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

// plainVariables say who and where the user is, or tune a toolchain without naming code to run.
// GOFLAGS, NODE_OPTIONS, PYTHONPATH and their kin are left out because they do name code.
const plainVariables = `PATH HOME USER LOGNAME LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES TZ TMPDIR
	XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME GOPATH GOTOOLCHAIN GOPROXY GOSUMDB GOPRIVATE GONOPROXY GONOSUMDB CGO_ENABLED
	RUSTUP_TOOLCHAIN RUSTUP_AUTO_INSTALL PYENV_VERSION`

// Allowed returns what a child gets of e: what toolchains need to find themselves, and the named variables.
func (e Env) Allowed(pass []string) Env {
	names := strings.Fields(plainVariables)
	for _, tool := range toolchains {
		names = append(names, tool.variable)
	}
	allowed := Env{}
	for name, value := range e {
		withLogin := strings.Contains(value, "://") && strings.Contains(value, "@")
		if slices.Contains(pass, name) || name != "" && slices.Contains(names, name) && !withLogin {
			allowed[name] = value
		}
	}
	allowed["FORNAX_ACQUIRE_EXEC"] = "1"
	return allowed
}
