package toolchain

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
	"pyvenv.cfg", "envs.toml", "lib_pypy", "lib-python", // Python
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
var PrefixSettings = []string{"conf/settings.xml", "pipx_metadata.json", "uv-receipt.toml"}

// PrefixMarks are what a prefix holds, and a home or a project does not.
var PrefixMarks = []string{
	"pyvenv.cfg", "conda-meta", "pkg/tool", "lib/rustlib", "lib/modules", "include/node", "bin/m2.conf", "Cellar",
}

// Toolchains lists those of all runners, after the one whose variables the others build on.
var Toolchains = allToolchains()

func allToolchains() []Toolchain {
	all := []Toolchain{commonToolchain, sharedStores}
	for _, r := range runners {
		if r.toolchain != nil {
			all = append(all, *r.toolchain)
		}
	}
	return all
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
		{
			Variable: "MISE_DATA_DIR", Path: "$XDG_DATA_HOME/mise", Prefixes: []string{"installs/*/*"},
			Parts: []string{"shims", "plugins", "installs/.mise-installs.toml", "installs/*/.mise.backend*"},
		},
		{Variable: "MISE_CONFIG_DIR", Path: "$XDG_CONFIG_HOME/mise", Settings: []string{"config.toml"}},
		{Variable: "SSL_CERT_FILE", Whole: true},
		{Variable: "SSL_CERT_DIR", Whole: true},
		{Variable: "CURL_CA_BUNDLE", Whole: true},
		{Variable: "GIT_SSL_CAINFO", Whole: true},
	},
}
