package toolchain

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/testname"
)

// Its hook is hooks/fornax_pytest.py.
var pytestRunner = runner{
	name:       Pytest,
	flagsAt:    pythonModule("pytest", "pytest", "py.test", "pytest-3"),
	reportFlag: "--junitxml=",
	hook:       &pythonHook,
	staleGuard: &pythonSources,
	influentialEnv: []string{
		"PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD", "DJANGO_SETTINGS_MODULE",
	},

	selectArgs:  selectPytest,
	hookSelects: true,
	// It runs tests in the order in which they are named, unless that plugin is installed.
	seedArgs: func(record.Seed) []string { return []string{"-p", "no:randomly"} },
	usual:    []string{"python3", "-m", "pytest"},

	presets: func() []Preset {
		return presetWithSteps("pytest", preparePytest, slices.Insert(pytestWords.moduleRules("pytest"), 0,
			pytestWords.runnerRule("pytest", "pytest"),
			pytestWords.runnerRule("pytest-3", "pytest-3"),
			pytestWords.runnerRule("dot-venv-pytest", ".venv/bin/pytest"),
			pytestWords.runnerRule("venv-pytest", "venv/bin/pytest"))...)
	},
	guard: &Guard{
		Programs: []string{"pytest", "py.test", "pytest-3", "-mpytest"},
		Long: []string{
			"config-file", "override-ini", "rootdir", "confcutdir", "noconftest", "basetemp", "pyargs", "pdbcls",
			"pythonwarnings", "tx", "px", "rsyncdir", "cov-config", "ds", "dc",
		},
		Short:    "pcoW",
		Valued:   "kmrn",
		Patterns: []string{"k", "m"},
		Sigils:   "@",
	},
}

var pytestWords = allowedWords{
	flags: []string{
		"-v", "-vv", "-vvv", "-q", "-qq", "-x", "-s", "-l", "-ra", "-rA", "-rf", "-rs", "-rfE", "-rxs", "--verbose",
		"--quiet", "--exitfirst", "--showlocals", "--no-header", "--strict-markers", "--strict-config",
		"--disable-warnings", "--doctest-modules", "--ff", "--cov", "--no-cov", "--cov-branch",
		"-k=.+", "-m=.+", "-r=[a-zA-Z]+", `-n=\d+|auto|logical`, "-p=no:cacheprovider", "-W=error|ignore", `--tb=\w+`,
		`--color=\w+`, `--capture=[\w-]+`, "--maxfail=" + number, "--durations=" + number, "--timeout=" + number,
		"--reruns=" + number, "--cov=" + localDir, "--cov-report=term(-missing)?|xml|html", "--ignore=" + localPath,
		"--deselect=" + localPath, "--junitxml=" + localPath, "--junit-xml=" + localPath,
	},
	// What follows the file in a test's name is no path.
	args: []string{`\./?`, localPath, localPath + `\.py::.+`},
}

func selectPytest(tests []record.Case) []string {
	if slices.ContainsFunc(tests, func(c record.Case) bool { return c.Selector == "" }) {
		return nil
	}
	// A row whose name is made afresh in each run can be had only with all of its function.
	tests = slices.Clone(tests)
	for i, c := range tests {
		if function, row, _ := strings.Cut(string(c.Selector), "["); testname.Stable(row) != row {
			tests[i].Selector = record.Masked(function)
		}
	}
	return operands(tests)
}

func preparePytest(program string) Preparation { return preparePython(program, "pytest") }
