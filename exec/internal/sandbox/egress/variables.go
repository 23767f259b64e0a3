package egress

import (
	"maps"
	"net"
	"strings"
)

// proxyUser goes with the proxy's password.
const proxyUser = "step"

// variables send a step's programs to the proxy at addr, which is HOST:PORT. The password is letters
// and digits. Most tools rank variables above a project's own settings, so each tool's are set
// beside the common ones.
func variables(addr, password string) map[string]string {
	url := "http://" + proxyUser + ":" + password + "@" + addr
	host, port, _ := net.SplitHostPort(addr)
	java := []string{
		"-Dhttp.proxyHost=" + host,
		"-Dhttp.proxyPort=" + port,
		"-Dhttp.proxyUser=" + proxyUser,
		"-Dhttp.proxyPassword=" + password,
		"-Dhttps.proxyUser=" + proxyUser,
		"-Dhttps.proxyPassword=" + password,
		"-Dhttps.proxyHost=" + host,
		"-Dhttps.proxyPort=" + port,
		"-Dhttp.nonProxyHosts=",
		"-Djdk.http.auth.tunneling.disabledSchemes=",
		"-Daether.connector.http.useSystemProperties=true", // Maven ignores the others without it
	}
	return map[string]string{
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
		"JAVA_TOOL_OPTIONS":      strings.Join(java, " "),
	}
}

// AddVariables sets those variables in env. Java's options go after those that are there.
func AddVariables(env map[string]string, addr, password string) {
	const java = "JAVA_TOOL_OPTIONS"
	before := env[java]
	maps.Copy(env, variables(addr, password))
	env[java] = strings.TrimSpace(before + " " + env[java])
}
