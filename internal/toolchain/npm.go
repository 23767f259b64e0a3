package toolchain

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/stepscript"
)

// npmWrappers is what node's runners share, and the tools that start them.
var npmWrappers = runner{
	wrappers:       []string{"npm", "npx", "pnpm", "yarn", "yarnpkg", "corepack", "node", "bun", "nyc"},
	toolchain:      &nodeToolchain,
	influentialEnv: []string{"NODE_OPTIONS", "NODE_ENV", "NODE_PATH", "BABEL_ENV", "MOCHA_OPTIONS"},

	presets: npmPresets,
	guard: &Guard{
		Programs: []string{"npm"},
		Verbs:    []string{"test", "t", "tst", "run", "run-script"},
		Own:      []string{"s", "silent", "q", "quiet", "color", "no-color", "loglevel"},
		Long: []string{
			"config", "require", "import", "loader", "experimental-loader", "env-file", "env-file-if-exists",
			"experimental-config-file", "eval", "root", "rootDir", "roots", "dir", "projects", "package", "preset",
			"runner", "testRunner", "resolver", "transform", "globalSetup", "globalTeardown", "setupFiles",
			"setupFilesAfterEnv", "env", "testEnvironment", "test-global-setup", "node-option",
		},
		Short:    "cren",
		Valued:   "tg",
		Patterns: []string{"t", "g", "grep", "testNamePattern", "test-name-pattern"},
	},
	changes: map[string][]string{"npm": {
		"ci *", "exec *", "i *", "install *", "publish *", "token *", "uninstall *", "update *", "audit fix *",
		"config set *",
	}},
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
	Variables: []string{
		"npm_config_registry", "NPM_CONFIG_REGISTRY",
		"pnpm_config_registry", "PNPM_CONFIG_REGISTRY", // since pnpm 11
		"YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY",
	},
}

// nodeHook is one script for all of JavaScript's runners.
var nodeHook = hook{
	setEnv: func(env *environment) {
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(env.path("hook.cjs"))
		env.extend("NODE_OPTIONS", " ", `--require "`+quoted+`"`)
		if env.offline { // or npx would try for over a minute to fetch a runner that is not installed
			env.setDefault("npm_config_fetch_retries", "0")
		}
	},
	files: func(env *environment) map[string]string {
		return map[string]string{
			"hook.cjs": source(
				"node.js", "jest.js", "vitest.js", "mocha.js", "nodetest.js", "tape.js", "ava.js", "jasmine.js",
				"uvu.js",
			),
			shimDir + "/node": nodeShim(env),
			// vite loads no file from outside the project, unless it takes it for a package's.
			"node_modules/vitest.mjs": source("vitest.mjs"),
		}
	},
}

func npmPresets() []Preset {
	const testScript = `test(:[\w.:-]+)?`
	// A package's name or directory, in which no part is "..".
	const workspace = `(\./|@)?[\w*][\w.*-]*(/[\w*][\w.*-]*)*`
	quiet := []string{"-s", "--silent"}
	forNpm := allowedWords{flags: slices.Concat(quiet, []string{
		"--workspaces", "--include-workspace-root", "--if-present", "-w=" + workspace, "--workspace=" + workspace,
	})}
	script := func(flags ...string) allowedWords { return allowedWords{flags: flags, args: []string{testScript}} }
	pnpmScript := script(slices.Concat(quiet, []string{"--recursive", "--filter=" + workspace})...)
	forRunner := allowedWords{
		flags: []string{
			"--ci", "--bail", "--verbose", "--coverage", "--runInBand", "--run", "--watchAll=false", "-t=.+",
			"--grep=.+", "--testNamePattern=.+", "--test-name-pattern=.+",
		},
		args: []string{localPath},
	}
	npm := presetWithSteps("npm", prepareNpm,
		forNpm.wrapperRule("npm-test", "npm", "test"),
		forNpm.wrapperRule("npm-run-test", "npm", "run", "test"),
		forRunner.wrapperRule("npm-test-args", "npm", "test", "--"),
		script(forNpm.flags...).wrapperRule("npm-run-test-script", "npm", "run"))
	// These two pass the words after a script's name on to it.
	passedOn := allowedWords{flags: slices.Concat(quiet, forRunner.flags), args: forRunner.args}
	return slices.Concat(npm,
		presetWithSteps("pnpm", preparePnpm,
			passedOn.wrapperRule("pnpm-test", "pnpm", "test"),
			pnpmScript.wrapperRule("pnpm-run-test-script", "pnpm", "run"),
			// After a script's name, -r would be the runner's --require.
			pnpmScript.wrapperRule("pnpm-recursive-test-script", "pnpm", "-r"),
			pnpmScript.wrapperRule("pnpm-recursive-run-test-script", "pnpm", "-r", "run"),
			pnpmScript.wrapperRule("pnpm-test-script", "pnpm")),
		presetWithSteps("yarn", prepareYarn,
			passedOn.wrapperRule("yarn-test", "yarn", "test"),
			script(quiet...).wrapperRule("yarn-run-test-script", "yarn", "run")))
}

// MayRunNoScript reports whether the command is a package manager that exits 0 if no package has the script.
func (inv Invocation) MayRunNoScript() bool {
	words := inv.argv[inv.start:]
	isManager := program(words) == "npm" || program(words) == "pnpm"
	return isManager && slices.ContainsFunc(words[:beforeDashes(words)], func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return slices.Contains([]string{"--if-present", "-r", "--recursive", "--filter", "-F"}, flag)
	})
}

// nodeRules admit a runner from npm, in the ways that it is started.
func nodeRules(name string, words allowedWords) []Preset {
	return presetWithSteps(name, prepareNodeRunner,
		words.runnerRule("npx-"+name, "npx", name),
		words.runnerRule("pnpm-exec-"+name, "pnpm", "exec", name),
		words.runnerRule("pnpm-"+name, "pnpm", name),
		words.runnerRule("yarn-"+name, "yarn", name),
		words.runnerRule(name, name))
}

// uninstalled makes a step for a package that has dependencies and no node_modules.
func uninstalled(step Step) Step {
	step.When = []string{".../package.json"}
	step.Mentions = []string{`"dependencies"`, `"devDependencies"`, `"workspaces"`}
	step.Unless = append(step.Unless, ".../node_modules")
	return step
}

// ownBuild runs the script with which a package builds itself after an install.
func ownBuild(manager string) Step {
	return Step{
		Argv:     []string{manager, "run", "prepare"},
		When:     []string{"package.json"},
		Mentions: []string{`"prepare"`},
		Unless:   []string{".../node_modules"},
		Optional: true,
	}
}

func npmRebuild() []string { return []string{"npm", "rebuild", "--no-update-notifier"} }

// prepareNodeRunner installs with the manager that starts the runner. If none does, it is pnpm beside pnpm's lockfile,
// which npm cannot read, and otherwise npm.
func prepareNodeRunner(program string) Preparation {
	switch program {
	case "pnpm":
		return preparePnpm(program)
	case "yarn":
		return prepareYarn(program)
	}
	const pnpmLock = ".../pnpm-lock.yaml"
	var steps []Step
	for _, step := range prepareNpm(program).Steps {
		step.Unless = append(step.Unless, pnpmLock)
		steps = append(steps, step)
	}
	for _, step := range preparePnpm(program).Steps {
		step.When = []string{pnpmLock}
		step.Mentions = nil
		steps = append(steps, step)
	}
	return Preparation{Steps: steps}
}

func prepareNpm(string) Preparation {
	return Preparation{Steps: []Step{
		{
			Argv:   []string{"node", "-e", "eval(process.env." + stepscript.Variable + ")"},
			Script: "npm.js",
			When:   []string{"package-lock.json"},
			Unless: []string{".../node_modules"},
			Fetch:  true,
			Keep:   true,
			Warm:   true,
		},
		uninstalled(Step{
			// Some versions run scripts of linked packages despite --ignore-scripts, so their shell is `true`.
			Argv: []string{
				"npm", "install", "--ignore-scripts", "--script-shell=true", "--git=false", "--no-install-links",
				"--no-save", "--prefer-offline", "--fetch-retries=0", "--no-audit", "--no-fund", "--no-update-notifier",
			},
			Fetch: true,
		}),
		uninstalled(Step{Argv: npmRebuild(), Optional: true}),
		ownBuild("npm"),
	}}
}

func preparePnpm(string) Preparation {
	return Preparation{Steps: []Step{
		uninstalled(Step{
			Argv: []string{
				"pnpm", "install", "--ignore-scripts", "--ignore-pnpmfile", "--prefer-offline",
				"--config.fetch-retries=0", "--config.manage-package-manager-versions=false",
			},
			Fetch: true,
		}),
		uninstalled(Step{Argv: []string{"pnpm", "rebuild", "--pending"}, Optional: true}),
	}}
}

func prepareYarn(string) Preparation {
	// Yarn 2 and later is itself a part of the checkout.
	laterYarn := []string{".../.yarnrc.yml"}
	return Preparation{Steps: []Step{
		uninstalled(Step{
			Argv:   []string{"yarn", "install", "--ignore-scripts", "--pure-lockfile", "--non-interactive"},
			Env:    map[string]string{"YARN_IGNORE_PATH": "1"},
			Unless: laterYarn,
			Fetch:  true,
		}),
		// Yarn has no command that only runs the install scripts.
		uninstalled(Step{Argv: npmRebuild(), Unless: laterYarn, Optional: true}),
		ownBuild("yarn"),
	}}
}
