// Package prepare decides about prepare steps: which a preset brings, which a tree needs, and what
// a failed one means. It runs nothing. adr/7-keep.md says why each step is kept or not.
package prepare

import (
	"runtime"
	"strconv"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/stepscript"
)

// presets says, by a preset's name, what each of its rules needs for a fresh clone.
var presets = map[string]func(*grants.Rule){
	"go":       forGo,
	"cargo":    forCargo,
	"npm":      forNpm,
	"jest":     forNpm,
	"vitest":   forNpm,
	"mocha":    forNpm,
	"node":     forNpm,
	"pnpm":     forPnpm,
	"yarn":     forYarn,
	"pytest":   forPytest,
	"unittest": forUnittest,
	"uv":       forUv,
	"maven":    forMaven,
	"gradle":   forGradle,
	"cmake":    forCMake,
}

// Rules returns a preset's rules with their prepare steps.
func Rules(preset grants.Preset) []grants.Rule {
	var rules []grants.Rule
	for _, rule := range preset.Rules {
		if addSteps, known := presets[preset.Name]; known {
			addSteps(&rule)
		}
		rules = append(rules, rule)
	}
	return rules
}

// shellScript is the argv that runs a step's script with sh, given its $0 and what follows.
func shellScript(words ...string) []string {
	return append([]string{"sh", "-c", `eval "$` + stepscript.Variable + `"`}, words...)
}

func forGo(rule *grants.Rule) {
	module := []string{".../go.mod", ".../go.sum", ".../go.work"}
	rule.Prepare = []grants.Step{
		{
			Argv:     []string{"go", "mod", "download"},
			When:     module,
			Unless:   []string{".../vendor/modules.txt"},
			Fetch:    true,
			Keep:     true,
			Optional: true,
		},
		{
			Argv: shellScript("go-compile"),
			// The packages, and the flags that change how they are compiled. None of them names a program.
			CommandWords: []string{
				`-(race|trimpath|cover)`, `-(tags|mod|covermode)=[\w,.]+`,
				`\.(/[\w./-]*)?`, `\w[\w-]*\.[\w.-]+/[\w./-]+`,
			},
			Script: "go.sh",
			When:   module,
			Keep:   true,
			Warm:   true,
		},
	}
}

func forCargo(rule *grants.Rule) {
	ownSettings := []string{".../.cargo"}
	rule.Prepare = []grants.Step{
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
	}
}

// uninstalled makes a step for a package that has dependencies and no node_modules.
func uninstalled(step grants.Step) grants.Step {
	step.When = []string{".../package.json"}
	step.Mentions = []string{`"dependencies"`, `"devDependencies"`, `"workspaces"`}
	step.Unless = append(step.Unless, ".../node_modules")
	return step
}

// ownBuild runs the script with which a package builds itself after an install.
func ownBuild(manager string) grants.Step {
	return grants.Step{
		Argv:     []string{manager, "run", "prepare"},
		When:     []string{"package.json"},
		Mentions: []string{`"prepare"`},
		Unless:   []string{".../node_modules"},
		Optional: true,
	}
}

func npmRebuild() []string { return []string{"npm", "rebuild", "--no-update-notifier"} }

func forNpm(rule *grants.Rule) {
	rule.Prepare = []grants.Step{
		{
			Argv:   []string{"node", "-e", "eval(process.env." + stepscript.Variable + ")"},
			Script: "npm.js",
			When:   []string{"package-lock.json"},
			Unless: []string{".../node_modules"},
			Fetch:  true,
			Keep:   true,
			Warm:   true,
		},
		uninstalled(grants.Step{
			// Some versions run scripts of linked packages despite --ignore-scripts, so their shell is `true`.
			Argv: []string{
				"npm", "install", "--ignore-scripts", "--script-shell=true", "--git=false", "--no-install-links",
				"--no-save", "--prefer-offline", "--fetch-retries=0", "--no-audit", "--no-fund", "--no-update-notifier",
			},
			Fetch: true,
		}),
		uninstalled(grants.Step{Argv: npmRebuild(), Optional: true}),
		ownBuild("npm"),
	}
}

func forPnpm(rule *grants.Rule) {
	rule.Prepare = []grants.Step{
		uninstalled(grants.Step{
			Argv: []string{
				"pnpm", "install", "--ignore-scripts", "--ignore-pnpmfile", "--prefer-offline",
				"--config.fetch-retries=0", "--config.manage-package-manager-versions=false",
			},
			Fetch: true,
		}),
		uninstalled(grants.Step{Argv: []string{"pnpm", "rebuild", "--pending"}, Optional: true}),
	}
}

func forYarn(rule *grants.Rule) {
	// Yarn 2 and later is itself a part of the checkout.
	laterYarn := []string{".../.yarnrc.yml"}
	rule.Prepare = []grants.Step{
		uninstalled(grants.Step{
			Argv:   []string{"yarn", "install", "--ignore-scripts", "--pure-lockfile", "--non-interactive"},
			Env:    map[string]string{"YARN_IGNORE_PATH": "1"},
			Unless: laterYarn,
			Fetch:  true,
		}),
		// Yarn has no command that only runs the install scripts.
		uninstalled(grants.Step{Argv: npmRebuild(), Unless: laterYarn, Optional: true}),
		ownBuild("yarn"),
	}
}

// virtualenvPrograms is where python.py puts them.
const virtualenvPrograms = "~/.fornax-venv/bin"

func pythonScript(interpreter string, words ...string) grants.Step {
	start := []string{interpreter, "-I", "-c", "import os; exec(os.environ['" + stepscript.Variable + "'])"}
	return grants.Step{
		Argv:     append(start, words...),
		Script:   "python.py",
		When:     []string{"pyproject.toml", "requirements.txt", "setup.py", "setup.cfg"},
		Optional: true,
	}
}

func forPython(rule *grants.Rule, tools ...string) {
	interpreter := "python3"
	if rule.Argv[0] == "python" {
		interpreter = "python"
	}
	fetch := pythonScript(interpreter, append([]string{"fetch"}, tools...)...)
	fetch.Fetch = true
	fetch.Keep = true
	check := pythonScript(interpreter, "check")
	check.When = []string{"src"}
	check.Optional = false
	rule.Prepare = []grants.Step{fetch, pythonScript(interpreter, "install"), check}
	rule.Path = []string{virtualenvPrograms}
}

func forPytest(rule *grants.Rule) { forPython(rule, "pytest") }

func forUnittest(rule *grants.Rule) { forPython(rule) }

func forUv(rule *grants.Rule) {
	online := map[string]string{"UV_OFFLINE": "0"}
	lock := []string{".../uv.lock"}
	// uv would run a virtualenv's python to learn its version.
	ownVirtualenv := []string{".../.venv"}

	backend := pythonScript("python3", "backend")
	backend.Env = online
	backend.When = lock
	backend.Unless = ownVirtualenv
	backend.Fetch = true
	backend.Keep = true
	rule.Prepare = []grants.Step{
		backend,
		{
			Argv: []string{
				"uv", "sync", "--frozen", "--no-build", "--no-install-workspace", "--no-config", "--native-tls",
			},
			Env:      online,
			When:     lock,
			Unless:   ownVirtualenv,
			Fetch:    true,
			Optional: true,
		},
	}
	rule.Env = map[string]string{"UV_OFFLINE": "1"}
}

func forMaven(rule *grants.Rule) {
	rule.Prepare = []grants.Step{{
		Argv:      shellScript(rule.Argv[0]),
		Script:    "maven.sh",
		When:      []string{"pom.xml"},
		Fetch:     true,
		NeedsHost: true,
		Optional:  true,
	}}
}

func forGradle(rule *grants.Rule) {
	const saveScript = `printf %s "$` + stepscript.Variable + `" > ~/fetch.gradle`
	const fetch = `exec "$0" --no-daemon --quiet --init-script ~/fetch.gradle fornaxFetch`
	rule.Prepare = []grants.Step{{
		Argv:      []string{"sh", "-c", saveScript + " && " + fetch, rule.Argv[0]},
		Script:    "fetch.gradle",
		Fetch:     true,
		NeedsHost: true,
		Optional:  true,
	}}
}

func forCMake(rule *grants.Rule) {
	// A build that is there already is brought up to date, or its tests would be those of older code.
	project := []string{"CMakeLists.txt"}
	rule.Prepare = []grants.Step{
		{Argv: []string{"cmake", "-S", ".", "-B", "build"}, When: project},
		{Argv: []string{"cmake", "--build", "build", "--parallel", strconv.Itoa(runtime.NumCPU())}, When: project},
	}
}
