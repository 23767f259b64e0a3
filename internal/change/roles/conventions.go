package roles

import (
	"path"
	"slices"
	"strings"
)

// A convention knows files by their own name, or by that of a directory above them. Each name is a pattern for
// path.Match, of one element or two.
type convention struct {
	files, dirs []string
	// except are the extensions of files that it says nothing about.
	except []string
}

func (c convention) has(name string) bool {
	return len(c.find(name)) > 0
}

// find returns the leading parts of a path that the convention knows.
func (c convention) find(name string) []string {
	if slices.Contains(c.except, path.Ext(name)) {
		return nil
	}
	var found []string
	parent, start := 0, 0
	for element := range strings.SplitSeq(name, "/") {
		end := start + len(element)
		patterns := c.dirs
		if end == len(name) {
			patterns = c.files
		}
		if matchesAny(patterns, element) || matchesAny(patterns, name[parent:end]) {
			found = append(found, name[:end])
		}
		parent, start = start, end+1
	}
	return found
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// testFiles are tests wherever they lie.
var testFiles = convention{
	files: []string{
		"*_test.go", "tests.rs", "*_spec.rb", "*.bats", "*.feature", "*.phpt",
		"*.test.[jt]s", "*.test.[jt]sx", "*.test.[cm][jt]s", "*.test-d.ts",
		"*.spec.[jt]s", "*.spec.[jt]sx", "*.spec.[cm][jt]s",
		"*.snap", "*.snapshot", "*.ambr", "*.golden", "*.expected", "*.approved.*", "*.verified.*",
	},
	dirs: []string{
		"tests", "Tests", "testdata", "test_data", "test-data", "testsuite", "*_tests", "*-tests", "unittests",
		"__tests__", "__test__", "__mocks__", "__fixtures__", "__*snapshots__", "tap-snapshots",
		"src/test", "src/it", "src/*Test", "src/testFixtures", // Maven's and Gradle's source sets
	},
}

// likelyTestFiles are tests unless the base shows that they are its product.
var likelyTestFiles = []convention{
	{
		files: []string{
			"test.*", "tests.*", "test-*", "test_*", "*-test.*", "*_test.*", "*-tests.*", "*_tests.*",
			"*_unittest.*", "*-spec.[jt]s", "*_spec.[jt]s",
			"*Test.*", "*Tests.*", "*TestCase.*", "*IT.java", "Test[A-Z]*.java", "*.t",
			"testutil*", "testhelper*", "testUtil*", "testHelper*", "spec_helper.*",
			"mock_*.go", "*_mock.go", "*.mock.*", "*.fixture.*", "*.fixtures.*",
		},
		dirs: []string{
			"test", "e2e", "testing", "test-*", "test_*", "*-test", "*_test",
			"testutil*", "testhelper*", "testlib", "testsupport", "fixtures", "_fixtures", "mocks",
		},
		// Rust says which of its modules are for tests.
		except: []string{".rs"},
	},
	{dirs: []string{"spec", "specs", "t"}, except: []string{".go", ".py", ".rs", ".java", ".kt", ".c", ".h"}},
	{dirs: []string{"snapshots", "golden", "goldens", "expected", "baselines", "cassettes"}, except: sourceExtensions},
}

var (
	scriptExtensions = []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}
	sourceExtensions = append([]string{".go", ".py", ".rs", ".rb", ".php", ".java", ".kt", ".c", ".cc", ".cpp", ".h"},
		scriptExtensions...)
)

// testTrees are where a project keeps its tests apart from its sources.
var testTrees = []string{"test", "tests", "spec"}

// sourceTrees hold a project's sources, and perhaps its tests among them.
var sourceTrees = []string{"src", "lib", "app", "source", "include"}

// productTrees are not tests for the sound of a name alone.
var productTrees = convention{
	files: []string{"src/spec", "src/specs", "lib/spec", "lib/specs"},
	dirs:  []string{"src/main", "vendor", "node_modules", ".github"},
}

// dependencyFiles stay with the code even at the top of one of the testTrees. Deeper down they are fixtures.
var dependencyFiles = convention{files: []string{
	"go.mod", "go.sum", "package.json", "package-lock.json", "pnpm-lock.yaml", "*.lock", "Cargo.toml",
	"*requirements*.txt", "pyproject.toml", "Gemfile", "composer.json", "pom.xml",
}}

// runnerConfigs are the harness files that may name others.
var runnerConfigs = slices.Concat(
	spellings("jest.config", ".json"), spellings("vitest.config"), spellings("vitest.workspace", ".json"),
	spellings("vite.config"), spellings("ava.config"), spellings("babel.config", ".json"),
	spellings(".babelrc", "", ".json"), spellings(".mocharc", ".json", ".jsonc", ".yml", ".yaml"),
	[]string{
		"test/mocha.opts", "spec/support/jasmine.json", "spec/support/jasmine.mjs", "jasmine.json", ".taprc", ".npmrc",
		"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml",
		".rspec", ".rspec-local", "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml", ".proverc",
	},
)

// spellings are the names of a config that is a script, or has one of the other extensions.
func spellings(stem string, others ...string) []string {
	var names []string
	for _, extension := range append(others, ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts") {
		names = append(names, stem+extension)
	}
	return names
}

// harnessFiles steer a runner, or are part of one.
var harnessFiles = convention{
	files: append([]string{
		"jest.*.config.*", "jest.config.*", "jest-setup.*", "jest.setup.*", "jest-preset.*",
		"vitest.*.config.*", "vitest.config.*", "vitest-setup.*", "vitest.setup.*", "vitest.projects.*",
		"mocha.opts", "karma.conf.*", "node.config.json", ".swcrc",
		"tsconfig.test.json", "tsconfig.spec.json", ".nycrc*", ".c8rc*", ".yarnrc", ".yarnrc.yml", ".env.test*",
		"setupTests.*", "sitecustomize.py", "usercustomize.py", "*.pth", "noxfile.py", ".coveragerc",
		"*-info/entry_points.txt", "Rakefile", ".simplecov", "justfile", "Justfile", "Taskfile.y*ml",
		".cargo/config", ".cargo/config.toml", "nextest.toml", "CTest*.cmake", "CMake*Presets.json",
		"gradlew", "gradlew.bat", "mvnw", "mvnw.cmd", "junit-platform.properties", "services/org.junit.*", "testng.xml",
	}, runnerConfigs...),
	dirs: []string{
		".mvn", "gradle/wrapper", ".yarn/releases", ".yarn/plugins", "sitecustomize", "usercustomize",
		"node_modules/.bin", "node_modules/jest*", "node_modules/@jest", "node_modules/expect", "node_modules/vitest",
		"node_modules/@vitest", "node_modules/mocha", "node_modules/chai", "node_modules/ava", "node_modules/uvu",
		"node_modules/tap", "node_modules/tape", "node_modules/jasmine*", "node_modules/should",
		"vendor/bin", "vendor/phpunit", "stretchr/testify", "onsi/ginkgo", "onsi/gomega", "bats-core", "bats-assert",
	},
}

// runnerModules are Python's runners and what they import. A module of that name in the working directory wins.
var runnerModules = []string{
	"pytest", "_pytest", "pytest_*", "py", "pluggy", "iniconfig", "packaging", "pygments", "exceptiongroup", "tomli",
	"unittest", "doctest", "nose", "nose2", "tox", "nox", "coverage", "xdist", "hypothesis", "mock",
	"argparse", "ast", "bdb", "bisect", "cmd", "code", "codeop", "collections", "contextlib", "copy", "dataclasses",
	"datetime", "decimal", "difflib", "dis", "enum", "fnmatch", "functools", "gettext", "glob", "heapq", "importlib",
	"inspect", "json", "keyword", "linecache", "locale", "logging", "numbers", "opcode", "operator", "pathlib", "pdb",
	"platform", "pprint", "random", "re", "reprlib", "shlex", "shutil", "signal", "string", "struct", "subprocess",
	"tempfile", "textwrap", "threading", "token", "tokenize", "tomllib", "traceback", "types", "typing", "uuid",
	"warnings", "weakref", "xml",
}
