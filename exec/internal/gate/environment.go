package gate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// proxyUser goes with the password of a step's proxy.
const proxyUser = "step"

const javaOptions = "JAVA_TOOL_OPTIONS"

// plainVariables say who and where the user is. GOFLAGS, NODE_OPTIONS, PYTHONPATH and their kin are
// neither here nor among the toolchains' variables, because they name code to run.
var plainVariables = []string{
	"PATH", "HOME", "USER", "LOGNAME", "TZ", "TMPDIR",
	"LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_COLLATE", "LC_MESSAGES",
	"CI",       // with it, runners refuse a focus or a missing snapshot
	"SUDO_UID", // git trusts that user's checkouts
}

// Allowlisted returns what a child gets of host: what toolchains need to find themselves, and the named variables.
func Allowlisted(host environ.Env, pass []string) environ.Env {
	names := slices.Concat(plainVariables, locationVariables())
	for _, tools := range toolchain.Toolchains {
		names = append(names, tools.Variables...)
	}
	allowed := environ.Env{}
	for name, value := range host {
		withLogin := strings.Contains(value, "://") && strings.Contains(value, "@")
		harmless := slices.Contains(names, name) && !withLogin
		if harmless || slices.Contains(pass, name) {
			allowed[name] = value
		}
	}
	return allowed
}

// locationVariables say where the toolchains and their caches are.
func locationVariables() []string {
	var names []string
	for _, tools := range toolchain.Toolchains {
		for _, install := range tools.Installs {
			names = append(names, install.Variable)
		}
		for _, cache := range tools.Caches {
			names = append(names, cache.Variable)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// withOurVariables adds all that we set for a step or a command, other than the runners' hooks.
func (t Terms) withOurVariables(launch Launch, facts Facts, tree TreeFacts) Launch {
	launch = launch.clone()
	env := launch.Env
	env["FORNAX_ACQUIRE_EXEC"] = "1"
	env["PWD"] = t.Place.Dir
	if t.Tiers[0] != record.Process { // which leaves the user's own settings in sight
		addSafeDirectories(env, facts.SafeDirectories)
		if env["HOME"] != "" && env["HOME"] != facts.AccountHome {
			addJavaOptions(env, `-Duser.home="`+env["HOME"]+`"`)
		}
	}
	if !launch.IsStep() {
		t.addServiceVariables(env)
	}
	if launch.Step.Fetches() {
		addProxy(env)
	}
	if launch.Step.Fetches() || launch.Step.Keep {
		addDefaults(env, toolchain.StepVariables(launch.Argv))
	} else if len(facts.TrustedByMise) > 0 { // a trusted config runs code
		addDefaults(env, environ.Env{"MISE_TRUSTED_CONFIG_PATHS": strings.Join(facts.TrustedByMise, ":")})
	}
	if !launch.Network {
		addDefaults(env, toolchain.OfflineVariables(launch.Argv, tree.NamesPnpm))
	}
	return launch
}

// addDefaults leaves each variable that is set. None of these is passed on unless the operator's config names it.
func addDefaults(env environ.Env, defaults map[string]string) {
	for name, value := range defaults {
		if _, isSet := env[name]; !isSet {
			env[name] = value
		}
	}
}

// addSafeDirectories puts them after any of git's settings that the operator passed.
func addSafeDirectories(env environ.Env, dirs []string) {
	count, _ := strconv.Atoi(env["GIT_CONFIG_COUNT"]) // unset means none
	for _, dir := range dirs {
		env["GIT_CONFIG_KEY_"+strconv.Itoa(count)] = "safe.directory"
		env["GIT_CONFIG_VALUE_"+strconv.Itoa(count)] = dir
		count++
		env["GIT_CONFIG_COUNT"] = strconv.Itoa(count)
	}
}

// addProxy sends a step's programs to its proxy. Most tools rank variables above a project's own
// settings, so each tool's are set beside the common ones.
func addProxy(env environ.Env) {
	const (
		host = "127.0.0.1"
		url  = "http://" + proxyUser + ":" + proxyPasswordPlaceholder + "@" + host + ":" + proxyPortPlaceholder
	)
	maps.Copy(env, environ.Env{
		"HTTP_PROXY":             url,
		"http_proxy":             url,
		"HTTPS_PROXY":            url,
		"https_proxy":            url,
		"NO_PROXY":               "",
		"no_proxy":               "",
		"CARGO_HTTP_PROXY":       url,
		"npm_config_proxy":       url,
		"npm_config_https_proxy": url,
		"NODE_USE_ENV_PROXY":     "1",
	})
	addJavaOptions(env,
		"-Dhttp.proxyHost="+host,
		"-Dhttp.proxyPort="+proxyPortPlaceholder,
		"-Dhttp.proxyUser="+proxyUser,
		"-Dhttp.proxyPassword="+proxyPasswordPlaceholder,
		"-Dhttps.proxyHost="+host,
		"-Dhttps.proxyPort="+proxyPortPlaceholder,
		"-Dhttps.proxyUser="+proxyUser,
		"-Dhttps.proxyPassword="+proxyPasswordPlaceholder,
		"-Dhttp.nonProxyHosts=",
		"-Djdk.http.auth.tunneling.disabledSchemes=",
		"-Daether.connector.http.useSystemProperties=true", // Maven ignores the others without it
	)
}

func addJavaOptions(env environ.Env, options ...string) {
	env[javaOptions] = strings.TrimSpace(env[javaOptions] + " " + strings.Join(options, " "))
}

// AddedEnv names the variables that we set or extend for the command, in any of its variants.
func (p Plan) AddedEnv() []string {
	var names []string
	for _, variant := range p.variants {
		command := variant.Command
		names = append(names, changed(p.admitted.terms.Command.Env, command.Env)...)
		names = slices.AppendSeq(names, maps.Keys(command.HookEnv))
		if len(command.Path) > 0 {
			names = append(names, "PATH")
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// changed names the variables of after that before lacks, or has with another value.
func changed(before, after environ.Env) []string {
	var names []string
	for name, value := range after {
		if old, had := before[name]; !had || old != value {
			names = append(names, name)
		}
	}
	return names
}
