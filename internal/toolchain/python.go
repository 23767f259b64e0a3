package toolchain

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/stepscript"
)

// pythonWrappers is what pytest and unittest share, and the tools that start them.
var pythonWrappers = runner{
	wrappers:  []string{"python", "pypy", "uv", "poetry", "pipenv", "pdm", "hatch", "tox", "nox", "coverage"},
	toolchain: &pythonToolchain,
	influentialEnv: []string{
		"PYTHONPATH", "PYTHONOPTIMIZE", "PYTHONWARNINGS", "PYTHONHASHSEED", "TOXENV", "TOX_SKIP_ENV",
	},
	presets: pythonWrapperPresets,
	changes: map[string][]string{"pip": {"install *", "uninstall *", "config list"}},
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

// pythonHook puts a plugin for pytest beside the sitecustomize of pythonSources, which serves unittest. A wrapper
// that sets a PYTHONPATH of its own loses them, and then the output is read.
var pythonHook = hook{
	setEnv: func(env *environment) {
		env.extend("PYTEST_ADDOPTS", " ", "-rpfEsx")
		env.extend("TOX_TESTENV_PASSENV", " ", "PYTHONPATH PYTEST_ADDOPTS PYTHONPYCACHEPREFIX") // tox 3
		env.extend("TOX_OVERRIDE", ";", "testenv.pass_env+=PYTHONPATH;testenv.pass_env+=PYTEST_ADDOPTS")
		env.extend("TOX_OVERRIDE", ";", "testenv.pass_env+=PYTHONPYCACHEPREFIX")
	},
	files: func(*environment) map[string]string {
		return map[string]string{
			"fornax_pytest.py":                           source("fornax_pytest.py"),
			"fornax_pytest-1.dist-info/METADATA":         "Metadata-Version: 2.1\nName: fornax_pytest\nVersion: 1\n",
			"fornax_pytest-1.dist-info/entry_points.txt": "[pytest11]\nfornax_pytest = fornax_pytest\n",
		}
	},
}

func pythonWrapperPresets() []Preset {
	tox := allowedWords{
		flags: []string{"-q", "-v", "--skip-missing-interpreters", `-e=[\w.,-]+`},
		args:  []string{"run"},
	}
	return []Preset{
		{Name: "uv", Prepare: prepareUv, Rules: []PresetRule{
			pytestWords.runnerRule("uv-pytest", "uv", "run", "pytest"),
			pytestWords.runnerRule("uv-frozen-pytest", "uv", "run", "--frozen", "pytest"),
			pytestWords.runnerRule("uv-locked-pytest", "uv", "run", "--locked", "pytest"),
		}},
		{Name: "poetry", Rules: []PresetRule{pytestWords.runnerRule("poetry-pytest", "poetry", "run", "pytest")}},
		{Name: "tox", Rules: []PresetRule{tox.wrapperRule("tox", "tox")}},
	}
}

// moduleRules admit a runner that is a module, in the ways that one is started.
func (a allowedWords) moduleRules(module string) []PresetRule {
	var rules []PresetRule
	for _, python := range []string{"python", "python3"} {
		rules = append(rules,
			a.runnerRule(python+"-"+module, python, "-m", module),
			a.runnerRule("dot-venv-"+python+"-"+module, ".venv/bin/"+python, "-m", module),
			a.runnerRule("venv-"+python+"-"+module, "venv/bin/"+python, "-m", module))
	}
	return append(rules, a.runnerRule("coverage-"+module, "coverage", "run", "-m", module))
}

// pythonModule is the function `flagsAt` of `python -m module`, and of the module's own programs.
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
	if !slices.Contains([]string{"python", "pypy", "coverage"}, interpreter) || m < 1 || m+1 == len(argv) {
		return false
	}
	isScript := func(word string) bool { return word == "-c" || strings.HasSuffix(word, ".py") }
	return argv[m+1] == module && !slices.ContainsFunc(argv[1:m], isScript)
}

// virtualenvPrograms is where python.py puts them.
const virtualenvPrograms = "~/.fornax-venv/bin"

func pythonScript(interpreter string, words ...string) Step {
	start := []string{interpreter, "-I", "-c", "import os; exec(os.environ['" + stepscript.Variable + "'])"}
	return Step{
		Argv:     append(start, words...),
		Script:   "python.py",
		When:     []string{"pyproject.toml", "requirements.txt", "setup.py", "setup.cfg"},
		Optional: true,
	}
}

func preparePython(program string, tools ...string) Preparation {
	if strings.Contains(program, "venv/bin/") { // it sees only what its own virtualenv has
		return Preparation{}
	}
	if program == "coverage" {
		tools = append(tools, program)
	}
	interpreter := "python3"
	if program == "python" {
		interpreter = "python"
	}
	fetch := pythonScript(interpreter, append([]string{"fetch"}, tools...)...)
	if !strings.HasPrefix(program, "python") {
		fetch.Argv = append(fetch.Argv, "--program", program)
	}
	fetch.Fetch = true
	fetch.Keep = true
	steps := []Step{fetch, pythonScript(interpreter, "install")}
	return Preparation{Steps: steps, Path: []string{virtualenvPrograms}}
}

func prepareUv(string) Preparation {
	online := map[string]string{
		"UV_OFFLINE":      "0",
		"UV_SYSTEM_CERTS": "1",
		"UV_NATIVE_TLS":   "1", // its older name, of which uv warns only when it stands alone
	}
	lock := []string{".../uv.lock"}
	// uv would run a virtualenv's python to learn its version.
	ownVirtualenv := []string{".../.venv"}

	backend := pythonScript("python3", "backend")
	backend.Env = online
	backend.When = lock
	backend.Unless = ownVirtualenv
	backend.Fetch = true
	backend.Keep = true
	steps := []Step{
		backend,
		{
			Argv:     []string{"uv", "sync", "--frozen", "--no-build", "--no-install-workspace", "--no-config"},
			Env:      online,
			When:     lock,
			Unless:   ownVirtualenv,
			Fetch:    true,
			Optional: true,
		},
	}
	return Preparation{Steps: steps, Env: map[string]string{"UV_OFFLINE": "1"}}
}
