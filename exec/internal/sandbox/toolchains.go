package sandbox

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/input"
)

const maxSettings = 1 << 20

// A toolchain is a file or directory that builds need from the user's home.
type toolchain struct {
	// variable, if it is set, says where it is. Otherwise it is at path, which may start with
	// another variable of this table or of defaults.
	variable, path string
	kind           kind
	// credentials are the files in it that are always hidden, and settings those that are hidden
	// when they hold a secret.
	credentials, settings string
}

var defaults = Env{"XDG_CACHE_HOME": ".cache", "XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "GOPATH": "go"}

var (
	goEnv   = toolchain{variable: "GOENV", path: "$XDG_CONFIG_HOME/go/env", settings: "."}
	goCache = toolchain{variable: "GOCACHE", path: "$XDG_CACHE_HOME/go-build", kind: buildCache}
)

var toolchains = []toolchain{
	{variable: "GOROOT"},
	goEnv,
	goCache,
	{variable: "GOMODCACHE", path: "$GOPATH/pkg/mod", kind: cache},
	{path: "$GOPATH/pkg/sumdb", kind: buildCache},
	{variable: "RUSTUP_HOME", path: ".rustup"},
	{variable: "CARGO_HOME", path: ".cargo", kind: cache, credentials: "credentials credentials.toml", settings: "config config.toml"},
	{variable: "CARGO_TARGET_DIR", kind: buildCache},
	{variable: "PYENV_ROOT", path: ".pyenv"},
	{variable: "VIRTUAL_ENV"},
	{variable: "CONDA_PREFIX"},
	{path: ".local/lib"}, {path: ".local/pipx"}, {path: "$XDG_DATA_HOME/pipx"},
	{path: "$XDG_DATA_HOME/uv/python"}, {path: "$XDG_DATA_HOME/uv/tools"}, {path: "$XDG_CACHE_HOME/pypoetry/virtualenvs"},
	{variable: "UV_CACHE_DIR", path: "$XDG_CACHE_HOME/uv", kind: buildCache},
	{variable: "NVM_DIR", path: ".nvm", credentials: ".npmrc"},
	{variable: "VOLTA_HOME", path: ".volta"},
	{variable: "COREPACK_HOME", path: "$XDG_CACHE_HOME/node/corepack"},
	{variable: "npm_config_cache", path: ".npm", kind: buildCache, credentials: "_logs"},
	{variable: "JAVA_HOME"}, {variable: "MAVEN_HOME"}, {variable: "M2_HOME"}, {variable: "GRADLE_HOME"},
	{variable: "SDKMAN_DIR", path: ".sdkman"},
	{path: ".m2", kind: cache, credentials: "settings-security.xml", settings: "settings.xml"},
	{variable: "GRADLE_USER_HOME", path: ".gradle", kind: buildCache, credentials: "daemon", settings: "gradle.properties init.gradle init.gradle.kts"},
	{variable: "ASDF_DATA_DIR", path: ".asdf"}, {path: ".tool-versions"}, {path: "$XDG_DATA_HOME/mise"},
	{variable: "SSL_CERT_FILE"}, {variable: "SSL_CERT_DIR"}, {variable: "NODE_EXTRA_CA_CERTS"},
}

// locate returns where the toolchain is for the user of env, or a relative path if nowhere.
func (t toolchain) locate(env Env) string {
	if env[t.variable] != "" || t.path == "" {
		return env[t.variable]
	}
	name, rest, _ := strings.Cut(t.path, "/")
	if name, ok := strings.CutPrefix(name, "$"); ok {
		first, _, _ := strings.Cut(env[name], ":")
		return filepath.Join(cmp.Or(first, filepath.Join(env["HOME"], defaults[name])), rest)
	}
	return filepath.Join(env["HOME"], t.path)
}

// readGoSettings adds to env the places that `go env -w` has set.
func readGoSettings(env Env) {
	text, _ := input.File(os.OpenFile, goEnv.locate(env), maxSettings)
	saved := ParseEnv(strings.Split(string(text), "\n"))
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPATH"} {
		if env[name] == "" && filepath.IsAbs(saved[name]) {
			env[name] = saved[name]
		}
	}
}

// relocate points a cache's variable, if it is set, at a new place in the private home.
func relocate(env Env, t toolchain, home string) {
	if env[t.variable] != "" {
		env[t.variable] = filepath.Join(home, ".cache", t.variable)
	}
}

// secrets lists the files to hide in the toolchain at dir.
func (t toolchain) secrets(dir string) []string {
	var hidden []string
	for name := range strings.FieldsSeq(t.credentials) {
		hidden = append(hidden, filepath.Join(dir, name))
	}
	for name := range strings.FieldsSeq(t.settings) {
		text, err := input.File(os.OpenFile, filepath.Join(dir, name), maxSettings)
		mentions := func(word string) bool { return bytes.Contains(bytes.ToLower(text), []byte(word)) }
		if err != nil || slices.ContainsFunc([]string{"token", "pass", "secret", "key", "authorization", "@"}, mentions) {
			hidden = append(hidden, filepath.Join(dir, name))
		}
	}
	return hidden
}
