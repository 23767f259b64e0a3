package gate

import (
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/toolchain"
)

// plainVariables say who and where the user is. GOFLAGS, NODE_OPTIONS, PYTHONPATH and their kin are
// neither here nor among the toolchains' variables, because they name code to run.
var plainVariables = []string{
	"PATH", "HOME", "USER", "LOGNAME", "TZ", "TMPDIR",
	"LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_COLLATE", "LC_MESSAGES",
	"SUDO_UID", // git trusts that user's checkouts
}

// Allowlisted returns what a child gets of e: what toolchains need to find themselves, and the named variables.
func Allowlisted(e environ.Env, pass []string) environ.Env {
	names := slices.Clone(plainVariables)
	for _, tools := range toolchain.Toolchains {
		names = append(names, tools.Variables...)
		for _, install := range tools.Installs {
			names = append(names, install.Variable)
		}
		for _, c := range tools.Caches {
			names = append(names, c.Variable)
		}
	}
	allowed := environ.Env{}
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

// TrustDirectories hands git some safe.directory entries, after any settings that the operator passed.
func TrustDirectories(env environ.Env, dirs []string) {
	count, _ := strconv.Atoi(env["GIT_CONFIG_COUNT"]) // unset means none
	for _, dir := range dirs {
		env["GIT_CONFIG_KEY_"+strconv.Itoa(count)] = "safe.directory"
		env["GIT_CONFIG_VALUE_"+strconv.Itoa(count)] = dir
		count++
		env["GIT_CONFIG_COUNT"] = strconv.Itoa(count)
	}
}
