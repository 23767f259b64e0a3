package runner

// A Toolchain is what one language's tools need from the host. The sandbox shows that and no more.
type Toolchain struct {
	Installs []Install
	Caches   []Cache
	// Variables tune it without naming code to run. They are passed on, as are those of its installs and caches.
	Variables []string
}

// An Install is a file or directory of the user's that the command may read, in whole or in part.
// Its lists hold patterns as path.Match reads them, relative to it.
type Install struct {
	// Variable, if it is set, says where it is. Otherwise it is at Path, which is relative to HOME or
	// starts with the $VARIABLE of another Install.
	Variable, Path string
	// Whole shows all of it. It is for what cannot hold a user's settings.
	Whole bool
	// Parts are shown.
	Parts []string
	// Prefixes are directories that hold an installed program. Their PrefixParts are shown.
	Prefixes []string
	// Settings are files, by their plain names, that are shown unless they mention a secret.
	Settings []string
	// Credentials, by their plain names, are hidden even where a directory above them is shown.
	Credentials []string
	// Writable means that tools write in the directory itself. They get a private one that holds what is shown.
	Writable bool
}

// A Cache is a directory that the command finds warm and can write, while the user's own stays as it is.
type Cache struct {
	// Name is its directory among the kept caches, so it must never change.
	Name string
	// Variable and Path are as in an Install.
	Variable, Path string

	// The rest matters only without overlays, where a writable cache must be put together file by file.

	// Rebuildable means that it is no use read-only, and that tools do without its content.
	Rebuildable bool
	// Marks are files by which a checkout shows that the user's own cache is worth that work.
	Marks []string
	// Sealed are the entries that tools never rewrite, which are linked instead of copied. A pattern
	// with a slash matches a path in the cache, and any other a name.
	Sealed []string
}

// PrefixParts are what an installed program needs. etc, init.d, pip.conf and .condarc are where people
// keep passwords. The harmless names at the end let most prefixes be shown whole, with one mount.
var PrefixParts = []string{
	"bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "src",
	"pkg", "api", "misc", "test", "go", "go.env", "VERSION", "codereview.cfg", "packages", // Go
	"pyvenv.cfg", "envs.toml", "pipx_metadata.json", "uv-receipt.toml", "lib_pypy", "lib-python", // Python
	"conda-meta", "condabin", "ssl", "*-linux-gnu", "compiler_compat", "etc/conda/*activate.d", "etc/fonts", // conda
	"jre", "jmods", "release", "conf/security", "conf/sdp", "conf/management/management.properties", // the JDK
	"conf/jaxp*", "conf/logging.properties", "conf/net.properties", "conf/sound.properties",
	"boot", "conf/logging", "conf/toolchains.xml", "conf/maven*.properties", // Maven
	"Cellar", "opt", "etc/openssl*", "etc/ca-certificates", // Homebrew
	"erts-*", "releases", // Erlang
	"doc", "docs", "man", "legal", "*.md", "README*", "LICENSE*", "NOTICE*", "PATENTS", "BUILD",
	".gitignore", ".lock", "CACHEDIR.TAG",
}

// PrefixSettings are the Settings of every prefix.
var PrefixSettings = []string{"conf/settings.xml"}

// PrefixMarks are what a prefix holds, and a home or a project does not.
var PrefixMarks = []string{
	"pyvenv.cfg", "conda-meta", "pkg/tool", "lib/rustlib", "lib/modules", "include/node", "bin/m2.conf", "Cellar",
}

// Toolchains lists them all.
var Toolchains = []Toolchain{
	commonToolchain, goToolchain, rustToolchain, pythonToolchain, nodeToolchain, javaToolchain,
}

// itself is the Prefixes of an Install that is one.
var itself = []string{"."}

var commonToolchain = Toolchain{
	Installs: []Install{
		{Variable: "XDG_CACHE_HOME", Path: ".cache", Writable: true},
		{Variable: "XDG_CONFIG_HOME", Path: ".config"},
		{Variable: "XDG_DATA_HOME", Path: ".local/share"},
		{Path: ".tool-versions", Whole: true},
		{
			Variable: "ASDF_DATA_DIR", Path: ".asdf", Prefixes: []string{"installs/*/*"},
			Parts: []string{"bin", "lib", "libexec", "shims", "plugins", "asdf.*", "version.txt", "defaults"},
		},
		{Path: "$XDG_DATA_HOME/mise", Parts: []string{"shims", "plugins"}, Prefixes: []string{"installs/*/*"}},
		{Variable: "SSL_CERT_FILE", Whole: true},
		{Variable: "SSL_CERT_DIR", Whole: true},
		{Variable: "CURL_CA_BUNDLE", Whole: true},
		{Variable: "GIT_SSL_CAINFO", Whole: true},
	},
}

// GoSettings is the file that `go env -w` writes. It can move Go's caches.
var GoSettings = Install{Variable: "GOENV", Path: "$XDG_CONFIG_HOME/go/env", Settings: itself}

// GoBuildCache also holds test results, which the sandbox expires.
var GoBuildCache = Cache{
	Name: "go-build", Variable: "GOCACHE", Path: "$XDG_CACHE_HOME/go-build",
	Rebuildable: true, Marks: goMarks, Sealed: []string{"*-a", "*-d"},
}

var goMarks = []string{"go.mod", "go.work"}

var goToolchain = Toolchain{
	Installs: []Install{
		{Variable: "GOROOT", Prefixes: itself},
		{Variable: "GOPATH", Path: "go", Writable: true},
		GoSettings,
	},
	Caches: []Cache{
		GoBuildCache,
		{
			Name: "go-mod", Variable: "GOMODCACHE", Path: "$GOPATH/pkg/mod", Marks: goMarks,
			Sealed: []string{"?*@v*", "*.zip", "*.ziphash", "*.mod", "*.info", "cache/vcs/*"},
		},
		{Name: "go-sumdb", Path: "$GOPATH/pkg/sumdb", Rebuildable: true},
	},
	Variables: []string{
		"GOTOOLCHAIN", "GOPROXY", "GOSUMDB", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE", "CGO_ENABLED",
	},
}

var cargoMarks = []string{"Cargo.toml"}

var rustToolchain = Toolchain{
	Installs: []Install{
		{Variable: "RUSTUP_HOME", Path: ".rustup", Parts: []string{"toolchains", "settings.toml"}},
		{
			Variable: "CARGO_HOME", Path: ".cargo", Writable: true, Parts: []string{"bin", "env"},
			Settings: []string{"config", "config.toml"}, Credentials: []string{"credentials", "credentials.toml"},
		},
		{Variable: "CARGO_HTTP_CAINFO", Whole: true},
	},
	Caches: []Cache{
		{
			Name: "cargo-registry", Path: "$CARGO_HOME/registry", Marks: cargoMarks,
			Sealed: []string{"src/*/*", "*.crate"},
		},
		{Name: "cargo-git", Path: "$CARGO_HOME/git", Marks: cargoMarks, Sealed: []string{"checkouts/*/*", "*.pack"}},
		{Name: "cargo-target", Variable: "CARGO_TARGET_DIR", Rebuildable: true},
	},
	Variables: []string{"RUSTUP_TOOLCHAIN", "RUSTUP_AUTO_INSTALL"},
}

var pythonToolchain = Toolchain{
	Installs: []Install{
		{
			Variable: "PYENV_ROOT", Path: ".pyenv", Prefixes: []string{"versions/*", "versions/*/envs/*"},
			Parts: []string{"bin", "libexec", "shims", "plugins", "pyenv.d", "version"},
		},
		{Variable: "VIRTUAL_ENV", Prefixes: itself},
		{Variable: "CONDA_PREFIX", Prefixes: itself},
		{Path: ".local/lib", Whole: true},
		{Path: ".local/pipx", Prefixes: []string{"shared", "venvs/*"}},
		{Path: "$XDG_DATA_HOME/pipx", Prefixes: []string{"shared", "venvs/*"}},
		{Path: "$XDG_DATA_HOME/uv", Prefixes: []string{"python/*", "tools/*"}},
		{Path: "$XDG_CACHE_HOME/pypoetry/virtualenvs", Parts: []string{"envs.toml"}, Prefixes: []string{"*"}},
		{Variable: "PIP_CERT", Whole: true},
		{Variable: "REQUESTS_CA_BUNDLE", Whole: true},
	},
	Caches: []Cache{
		{Name: "uv", Variable: "UV_CACHE_DIR", Path: "$XDG_CACHE_HOME/uv", Rebuildable: true},
		{Name: "pip", Variable: "PIP_CACHE_DIR", Path: "$XDG_CACHE_HOME/pip", Rebuildable: true},
	},
	Variables: []string{"PYENV_VERSION", "PIP_INDEX_URL"},
}

var nodeToolchain = Toolchain{
	Installs: []Install{
		{
			Variable: "NVM_DIR", Path: ".nvm", Parts: []string{"nvm.sh", "nvm-exec", "alias"},
			Prefixes: []string{"versions/*/*"}, Credentials: []string{".npmrc"},
		},
		{
			Variable: "VOLTA_HOME", Path: ".volta", Prefixes: []string{"tools/image/node/*"},
			Parts: []string{
				"bin", "layout.*", "tools/user", "tools/shared", "tools/inventory",
				"tools/image/npm", "tools/image/pnpm", "tools/image/yarn", "tools/image/packages",
			},
		},
		{Variable: "COREPACK_HOME", Path: "$XDG_CACHE_HOME/node/corepack", Whole: true},
		{Variable: "npm_config_cache", Path: ".npm", Writable: true, Credentials: []string{"_logs"}},
		{Variable: "NODE_EXTRA_CA_CERTS", Whole: true},
		{Variable: "npm_config_cafile", Whole: true},
	},
	Caches: []Cache{
		{Name: "npm", Path: "$npm_config_cache/_cacache", Rebuildable: true, Sealed: []string{"content-v2/*/*/*/*"}},
		{Name: "npx", Path: "$npm_config_cache/_npx", Rebuildable: true},
	},
	Variables: []string{"npm_config_registry", "NPM_CONFIG_REGISTRY"},
}

var mavenMarks = []string{"pom.xml"}

var javaToolchain = Toolchain{
	Installs: []Install{
		{Variable: "JAVA_HOME", Prefixes: itself},
		{Variable: "MAVEN_HOME", Prefixes: itself},
		{Variable: "M2_HOME", Prefixes: itself},
		{Variable: "GRADLE_HOME", Prefixes: itself},
		{
			Variable: "SDKMAN_DIR", Path: ".sdkman", Prefixes: []string{"candidates/*/*"},
			Parts: []string{"bin", "src", "libexec", "contrib", "var", "etc/config"},
		},
		{
			Path: ".m2", Writable: true,
			Settings: []string{"settings.xml", "toolchains.xml"}, Credentials: []string{"settings-security.xml"},
		},
		{
			Variable: "GRADLE_USER_HOME", Path: ".gradle", Writable: true, Parts: []string{"jdks"},
			Settings: []string{"gradle.properties", "init.gradle", "init.gradle.kts"}, Credentials: []string{"daemon"},
		},
	},
	Caches: []Cache{
		{Name: "maven", Path: ".m2/repository", Marks: mavenMarks, Sealed: []string{"*.jar", "*.pom", "*.sha1"}},
		{Name: "maven-wrapper", Path: ".m2/wrapper", Marks: mavenMarks, Sealed: []string{"dists/*/*"}},
		// The rest of Gradle's caches holds compiled init scripts, with their passwords.
		{Name: "gradle", Path: "$GRADLE_USER_HOME/caches/modules-2", Rebuildable: true, Sealed: []string{"*.jar"}},
		{Name: "gradle-wrapper", Path: "$GRADLE_USER_HOME/wrapper", Rebuildable: true, Sealed: []string{"*.jar"}},
	},
}
