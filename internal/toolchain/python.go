package toolchain

import (
	"slices"
	"strings"
)

// pythonWrappers is what pytest and unittest share, and the tools that start them.
var pythonWrappers = runner{
	wraps:     []string{"python", "pypy", "uv", "poetry", "pipenv", "pdm", "hatch", "tox", "nox", "coverage"},
	toolchain: &pythonToolchain,
	steering:  []string{"PYTHONPATH", "PYTHONOPTIMIZE", "PYTHONWARNINGS", "PYTHONHASHSEED", "TOXENV", "TOX_SKIP_ENV"},
	presets:   pythonWrapperPresets,
	changes:   map[string][]string{"pip": {"install *", "uninstall *", "config list"}},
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
	Variables: []string{"PYENV_VERSION", "PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"},
}

// pythonHook puts a sitecustomize for unittest, and a plugin for pytest, on the path. A wrapper that sets a
// PYTHONPATH of its own loses them and nothing else, and then the output is read.
var pythonHook = hook{
	point: func(env *environment) {
		env.extend("PYTHONPATH", ":", env.reports)
		env.extend("PYTEST_ADDOPTS", " ", "-rpfEsx")
		env.extend("TOX_TESTENV_PASSENV", " ", "PYTHONPATH PYTEST_ADDOPTS") // tox 3
		env.extend("TOX_OVERRIDE", ";", "testenv.pass_env+=PYTHONPATH;testenv.pass_env+=PYTEST_ADDOPTS")
	},
	files: func(*environment) map[string]string {
		return map[string]string{
			"sitecustomize.py":                           source("sitecustomize.py"),
			"fornax_pytest.py":                           source("fornax_pytest.py"),
			"fornax_pytest-1.dist-info/METADATA":         "Metadata-Version: 2.1\nName: fornax_pytest\nVersion: 1\n",
			"fornax_pytest-1.dist-info/entry_points.txt": "[pytest11]\nfornax_pytest = fornax_pytest\n",
		}
	},
}

func pythonWrapperPresets() []Preset {
	tox := admitted{flags: []string{"-q", "-v", "--skip-missing-interpreters", `-e=[\w.,-]+`}, args: []string{"run"}}
	return []Preset{
		{Name: "uv", Rules: []PresetRule{
			pytestWords.runnerRule("uv-pytest", "uv", "run", "pytest"),
			pytestWords.runnerRule("uv-frozen-pytest", "uv", "run", "--frozen", "pytest"),
			pytestWords.runnerRule("uv-locked-pytest", "uv", "run", "--locked", "pytest"),
		}},
		{Name: "poetry", Rules: []PresetRule{pytestWords.runnerRule("poetry-pytest", "poetry", "run", "pytest")}},
		{Name: "tox", Rules: []PresetRule{tox.wrapperRule("tox", "tox")}},
	}
}

// pythonModule is the function `at` of `python -m module`, and of the module's own programs.
func pythonModule(module string, programs ...string) func([]string) int {
	return func(argv []string) int {
		if slices.Contains(programs, program(argv)) || runsModule(argv, module) {
			return beforeDashes(argv)
		}
		return 0
	}
}

func runsModule(argv []string, module string) bool {
	interpreter := strings.TrimRight(program(argv), "0123456789.")
	m := slices.Index(argv, "-m")
	if interpreter != "python" && interpreter != "pypy" || m < 1 || m+1 == len(argv) {
		return false
	}
	isScript := func(word string) bool { return word == "-c" || strings.HasSuffix(word, ".py") }
	return argv[m+1] == module && !slices.ContainsFunc(argv[1:m], isScript)
}
