package toolchain

import (
	"slices"
	"strings"
)

// npmWrappers is what node's runners share, and the tools that start them.
var npmWrappers = runner{
	wraps:     []string{"npm", "npx", "pnpm", "yarn", "yarnpkg", "corepack", "node", "bun", "nyc"},
	toolchain: &nodeToolchain,
	steering:  []string{"NODE_OPTIONS", "NODE_ENV", "NODE_PATH", "BABEL_ENV", "MOCHA_OPTIONS"},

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
	Variables: []string{"npm_config_registry", "NPM_CONFIG_REGISTRY"},
}

// nodeHook is one script for jest, vitest, mocha and node's own runner.
var nodeHook = hook{
	point: func(env *environment) {
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(env.path("hook.cjs"))
		env.extend("NODE_OPTIONS", " ", `--require "`+quoted+`"`)
		if env.offline { // or npx would try for over a minute to fetch a runner that is not installed
			env.offer("npm_config_fetch_retries", "0")
		}
	},
	files: func(*environment) map[string]string {
		return map[string]string{
			"hook.cjs": source("node.js", "jest.js", "vitest.js", "mocha.js", "nodetest.js"),
			// vite loads no file from outside the project, unless it takes it for a package's.
			"node_modules/vitest.mjs": source("vitest.mjs"),
		}
	},
}

func npmPresets() []Preset {
	const testScript = `test(:[\w.:-]+)?`
	quiet := admitted{flags: []string{"-s", "--silent"}}
	script := admitted{flags: quiet.flags, args: []string{testScript}}
	forRunner := admitted{
		flags: []string{
			"--ci", "--bail", "--verbose", "--coverage", "--runInBand", "--run", "--watchAll=false", "-t=.+",
			"--grep=.+", "--testNamePattern=.+", "--test-name-pattern=.+",
		},
		args: []string{localPath},
	}
	presets := onePreset("npm",
		quiet.wrapperRule("npm-test", "npm", "test"),
		quiet.wrapperRule("npm-run-test", "npm", "run", "test"),
		forRunner.wrapperRule("npm-test-args", "npm", "test", "--"),
		script.wrapperRule("npm-run-test-script", "npm", "run"))
	// These two pass the words after a script's name on to it.
	passedOn := admitted{flags: slices.Concat(quiet.flags, forRunner.flags), args: forRunner.args}
	for _, tool := range []string{"pnpm", "yarn"} {
		presets = append(presets, onePreset(tool,
			passedOn.wrapperRule(tool+"-test", tool, "test"),
			script.wrapperRule(tool+"-run-test-script", tool, "run"))...)
	}
	return presets
}

// nodeRules admit a runner from npm, in the ways that it is started.
func nodeRules(name string, words admitted) []Preset {
	return onePreset(name,
		words.runnerRule("npx-"+name, "npx", name),
		words.runnerRule("pnpm-exec-"+name, "pnpm", "exec", name),
		words.runnerRule("yarn-"+name, "yarn", name),
		words.runnerRule(name, name))
}
