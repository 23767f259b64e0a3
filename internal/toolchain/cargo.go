package toolchain

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

var cargoRunner = runner{
	name:       Cargo,
	flagsAt:    cargoTest,
	toolchain:  &rustToolchain,
	staleGuard: &cargoRebuild,
	influentialEnv: []string{
		"RUSTFLAGS", "RUSTDOCFLAGS", "RUSTC", "RUSTC_WRAPPER", "RUST_TEST_THREADS", "RUST_MIN_STACK",
		"CARGO_ENCODED_RUSTFLAGS", "CARGO_BUILD_RUSTFLAGS", "CARGO_BUILD_TARGET",
	},

	selectArgs: selectCargo,

	presets: cargoPresets,
	guard: &Guard{
		Programs: []string{"cargo"},
		Verbs:    []string{"test", "t", "nextest"},
		Long:     []string{"config", "config-file", "tool-config-file", "manifest-path", "lockfile-path", "directory"},
		Short:    "CZm",
		Valued:   "pjF",
		Sigils:   "+",
	},
	changes: map[string][]string{"cargo": {
		"add *", "clean *", "fix *", "fmt", "install *", "login *", "publish *", "remove *", "update *",
		"clippy --fix *",
	}},
}

var cargoMarks = []string{"Cargo.toml"}

var rustToolchain = Toolchain{
	Installs: []Install{
		{
			Variable: "RUSTUP_HOME", Path: ".rustup",
			// rustup stops if the last three are absent and cannot be made.
			Parts: []string{"toolchains", "settings.toml", "update-hashes", "downloads", "tmp"},
		},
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

func cargoPresets() []Preset {
	const features = `[\w,/\x20-]+`
	words := allowedWords{
		flags: []string{
			"-q", "-v", "-r", "--quiet", "--verbose", "--release", "--workspace", "--all", "--all-features",
			"--no-default-features", "--all-targets", "--lib", "--bins", "--tests", "--examples", "--doc", "--locked",
			"--frozen", "--offline", "--no-fail-fast", "--", "--nocapture", "--no-capture", "--show-output", "--exact",
			"--ignored", "--include-ignored", "-p=" + plainName, "--package=" + plainName, "--exclude=" + plainName,
			"--test=" + plainName, "--bin=" + plainName, "--profile=" + plainName, "--skip=" + plainName,
			"--features=" + features, "-F=" + features, "-j=" + number, "--jobs=" + number,
			"--test-threads=" + number, `--color=\w+`,
		},
		args: []string{`[\pL\w][\pL\w.:#-]*`},
	}
	return presetWithSteps("cargo", prepareCargo, words.runnerRule("cargo-test", "cargo", "test"))
}

func cargoTest(argv []string) int {
	if program(argv) != "cargo" {
		return 0
	}
	for at := 1; at < len(argv); at++ {
		switch word := argv[at]; {
		case word == "test" || word == "t":
			return len(argv)
		case slices.Contains([]string{"--color", "--config", "-C", "-Z"}, word):
			at++
		case !strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "+"):
			return 0
		}
	}
	return 0
}

func selectCargo(tests []record.Case) []string {
	names := operands(tests)
	// The name of a documentation test has spaces, at which rustdoc splits it.
	if names == nil || strings.Contains(strings.Join(names, ""), " ") {
		return nil
	}
	return slices.Concat([]string{"--", "--exact"}, names)
}

func prepareCargo(string) Preparation {
	ownSettings := []string{".../.cargo"}
	return Preparation{Steps: []Step{
		{
			Argv: []string{"cargo", "fetch"},
			// Cargo would note rustc's version under target, where a symlink could lead into a cache.
			Env:      map[string]string{"CARGO_NET_RETRY": "0", "CARGO_CACHE_RUSTC_INFO": "0"},
			When:     []string{".../Cargo.toml"},
			Unless:   ownSettings,
			Fetch:    true,
			Keep:     true,
			Optional: true,
		},
		{
			// Variables outrank the checkout's settings, by which cargo would run a program of its choice.
			Argv: []string{"cargo", "fetch"},
			Env: map[string]string{
				"CARGO_NET_RETRY":              "0",
				"CARGO_NET_GIT_FETCH_WITH_CLI": "false",
				"RUSTC":                        "rustc",
				"RUSTC_WRAPPER":                "",
				"RUSTC_WORKSPACE_WRAPPER":      "",
			},
			When:     ownSettings,
			Fetch:    true,
			Optional: true,
		},
	}}
}
