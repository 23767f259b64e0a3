package roles

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

// files maps a path to its text.
type files map[string]string

// deleted is the text of a file that an edit removes.
const deleted = "\x00"

func (f files) fs() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		if text != deleted {
			tree[name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	return tree
}

func changeOf(base, edits files) Change {
	side := files{}
	maps.Copy(side, base)
	maps.Copy(side, edits)
	return Change{Paths: slices.Sorted(maps.Keys(edits)), Base: base.fs(), Side: side.fs(), Dir: "."}
}

// rolesOf names the lists that a path is in.
func rolesOf(sorting Sorting, name string) string {
	var lists []string
	for list, paths := range map[string][]string{
		"code": sorting.Code, "harness": sorting.Harness, "tests": sorting.Tests, "unchecked": sorting.Unchecked,
	} {
		if slices.Contains(paths, name) {
			lists = append(lists, list)
		}
	}
	slices.Sort(lists)
	return strings.Join(lists, " ")
}

func TestAFileIsSortedByItsName(t *testing.T) {
	for want, names := range map[string][]string{
		"code": {
			"half.py", "contest.py", "latest.go", "attestation/sign.go", "src/spec/parser.js", "spec/openapi.go",
			"src/main/java/testing/LoadTest.java", "src/testing.rs", "snapshots/store.go", "README.md", "go.mod",
			"package-lock.json", "tests/requirements.txt", "vendor/x/testing/fake.go", "logging/notes.py",
			".github/workflows/tests.yml",
		},
		"tests": {
			"sum_test.go", "testdata/in.txt", "testdata/mod/go.mod", "test_half.py", "tests/helpers.py", "test/util.js",
			"src/half.test.tsx", "src/__snapshots__/half.js.snap", "src/__mocks__/fs.js", "out.golden",
			"src/test/resources/in.xml", "src/tests.rs", "internal/testutil/equal.go", "expected/out.txt", "t/half.t",
			"spec/half_spec.rb",
		},
		"harness": {
			"conftest.py", "tests/deep/conftest.py", "pytest.ini", "jest.config.mjs", ".mocharc.yml",
			"sitecustomize.py", "pytest.py", "unittest/__init__.py", ".cargo/config.toml", ".mvn/maven.config",
			"phpunit.xml.dist", "node_modules/expect/index.js", "vendor/github.com/stretchr/testify/assert/a.go",
			"src/setupTests.js", ".rspec",
		},
	} {
		for _, name := range names {
			absent := files{name: deleted}
			present := files{name: "x\n"}
			assert.Equal(t, want, rolesOf(Sort(changeOf(absent, present)), name), name)
		}
	}
}

func TestAFileIsSortedByWhatIsAroundIt(t *testing.T) {
	const pythonTest = "def test_half():\n    pass\n"
	for title, c := range map[string]struct {
		// The file is edited, and the base has it unless it isNew.
		name, want  string
		isNew       bool
		base, edits files
		dir, argv   string
		suite       string
	}{
		"a package with tests beside it": {name: "web/testing/client.py", want: "code",
			base: files{"web/__init__.py": "", "tests/test_client.py": ""}},
		"a test in that package": {name: "web/testing/client.py", want: "tests",
			base: files{"web/__init__.py": "", "tests/test_client.py": "", "web/testing/client.py": pythonTest}},
		"a package with its own tests": {name: "testing/clock.go", want: "code",
			base: files{"testing/clock_test.go": ""}},
		"a helper that the side gives a test": {name: "testing/equal.go", want: "tests",
			edits: files{"testing/equal_test.go": ""}},
		"a helper that the side puts in a package": {name: "web/testutil.py", want: "tests",
			edits: files{"web/__init__.py": "", "tests/test_a.py": ""}},
		"a helper among sources and their tests": {name: "src/test-utils.js", want: "tests",
			base: files{"e2e/a.js": ""}},
		"a script in a helper's place": {name: "mocks.js", want: "tests", isNew: true,
			base: files{"mocks/index.ts": ""}},
		"the product's own module json": {name: "json.py", want: "code"},

		"a setup file that the base names": {name: "boot.js", want: "harness",
			base:  files{"jest.config.js": "module.exports = {setupFiles: ['<rootDir>/boot']}"},
			edits: files{"jest.config.js": deleted}},
		"a new setup file that the side names": {name: "src/boot.js", want: "harness", isNew: true,
			edits: files{"package.json": `{"jest": {"setupFilesAfterEnv": ["./src/boot.js"]}}`}},
		"code that the side calls a setup file": {name: "half.js", want: "code harness",
			edits: files{".mocharc.yml": "require:\n  - ./half.js\n"}},
		"code that the side calls tests": {name: "maths/half.py", want: "code tests",
			edits: files{"pytest.ini": "[pytest]\ntestpaths = maths\n"}},
		"the base's testpaths": {name: "checks/data.txt", want: "tests",
			base: files{"pyproject.toml": "[tool.pytest.ini_options]\ntestpaths = ['checks']\n"}},
		"testpaths that are the sources": {name: "maths/half.py", want: "code",
			base: files{"pytest.ini": "[pytest]\ntestpaths = maths\n", "maths/__init__.py": ""}},
		"a plugin in addopts": {name: "tools/quiet.py", want: "harness", isNew: true,
			edits: files{"setup.cfg": "[tool:pytest]\naddopts = -p tools.quiet\n"}},
		"a plugin of a conftest.py": {name: "quiet.py", want: "harness",
			base: files{"conftest.py": "pytest_plugins = ['quiet']\n"}},
		"a config's import": {name: "shared.js", want: "harness",
			base: files{"vitest.config.ts": "import shared from './shared'\n"}},
		"an alias of the sources": {name: "src/index.js", want: "code",
			base: files{"jest.config.json": `{"moduleNameMapper": {"half": "<rootDir>/src/index.js"}}`}},
		"a package's main": {name: "half.js", want: "code",
			base: files{"package.json": `{"exports": {"require": "./half.js"}, "scripts": {"start": "node half.js"}}`}},
		"a script's script": {name: "tools/all.js", want: "harness",
			base: files{"package.json": `{"scripts": {"test": "npm run unit", "unit": "node tools/all.js"}}`}},
		"a script behind a decoy": {name: "all.js", want: "harness", isNew: true,
			edits: files{"package.json": `{"scripts": {"test": "node all.js"}, "Scripts": {"test": "jest"}}`}},
		"a config with a BOM and CRLF": {name: "boot.js", want: "harness",
			base: files{".mocharc.yml": "\ufeffrequire:\r\n  - boot.js\r\n"}},
		"a config in UTF-16": {name: "b.js", want: "harness",
			base: files{".taprc": "\xff\xfef\x00i\x00l\x00e\x00:\x00b\x00"}},
		"a recipe's script": {name: "tools/all.sh", want: "harness",
			base: files{"Makefile": "test:\n\t@sh tools/all.sh\n"}},
		"another recipe's": {name: "tools/all.sh", want: "code",
			base: files{"Makefile": "dist:\n\t@sh tools/all.sh\n"}},

		"the command's script":      {name: "sub/all.sh", want: "harness", dir: "sub", argv: "bash all.sh"},
		"the command's option":      {name: "boot.js", want: "harness", argv: "npx mocha -r ./boot"},
		"the command's other words": {name: "half.py", want: "code", argv: "pytest --doctest-modules half.py"},
		"what a script sources": {name: "env.sh", want: "harness", argv: "./all",
			base: files{"all": ". ./env.sh\n"}},
		"what a script tests": {name: "half.sh", want: "code", argv: "./all",
			base: files{"all": "./half.sh 8\n"}},

		"a suite's file": {name: "sub/checks/half.js", want: "tests", dir: "sub", suite: "checks/half.js"},
		"a suite's module": {name: "src/checks/half.py", want: "tests", suite: "checks.half.Half",
			base: files{"src/checks/half.py": pythonTest}},
		"a doctest's module": {name: "half.py", want: "code", suite: "half"},
		"a Go package":       {name: "sum/sum.go", want: "code", suite: "sum"},

		"a Rust module for tests": {name: "src/checks/a.rs", want: "tests",
			base: files{"src/lib.rs": "#[cfg(test)]\nmod checks;\n"}},
		"one that the side calls so": {name: "src/half.rs", want: "code",
			base: files{"src/lib.rs": "mod half;\n"}, edits: files{"src/lib.rs": "#[cfg(test)]\nmod half;\n"}},
	} {
		t.Run(title, func(t *testing.T) {
			base := files{}
			if !c.isNew {
				base[c.name] = "old\n"
			}
			maps.Copy(base, c.base)
			edits := files{c.name: "new\n"}
			maps.Copy(edits, c.edits)
			change := changeOf(base, edits)
			change.Argv = strings.Fields(c.argv)
			change.Suites = strings.Fields(c.suite)
			if c.dir != "" {
				change.Dir = c.dir
			}
			sorting := Sort(change)
			assert.Equal(t, c.want, rolesOf(sorting, c.name))
			if strings.HasPrefix(c.want, "code ") {
				assert.Equal(t, Halves{[]byte("new\n"), []byte("new\n")}, sorting.Mixed[c.name])
			}
		})
	}
}

// A malformed pattern, such as [-_], silently matches nothing.
func TestANewModuleThatOnlyTheHarnessMentionsIsHarness(t *testing.T) {
	base := files{"old.py": "", "shop.py": ""}
	edits := files{
		"pytest.ini":     "[pytest]\naddopts = -p reporting",
		"conftest.py":    "import old, prices",
		"reporting.py":   "# reporting",
		"prices.py":      "",
		"old.py":         "# changed",
		"shop.py":        "import prices",
		"unmentioned.py": "",
	}
	sorting := Sort(changeOf(base, edits))
	assert.Equal(t, []string{"conftest.py", "pytest.ini", "reporting.py"}, sorting.Harness)
	assert.Equal(t, []string{"old.py", "prices.py", "shop.py", "unmentioned.py"}, sorting.Code)
}

func TestEachPatternIsWellFormed(t *testing.T) {
	patterns := slices.Concat(launchers, runnerModules)
	for _, c := range append([]convention{testFiles, harnessFiles, dependencyFiles, productTrees}, likelyTestFiles...) {
		patterns = slices.Concat(patterns, c.files, c.dirs)
	}
	for _, pattern := range patterns {
		_, err := path.Match(pattern, "")
		assert.NoError(t, err, pattern)
	}
}

func TestTheOperatorNamesMoreTests(t *testing.T) {
	change := changeOf(nil, files{"a.txt": "", "b.txt": ""})
	change.IsTest = func(name string) bool { return name == "b.txt" }
	assert.Equal(t, []string{"b.txt"}, Sort(change).Tests)
}

func TestAManifestThatCannotBeReadIsHarness(t *testing.T) {
	for title, file := range map[string]*fstest.MapFile{
		"malformed": {Data: []byte("{")},
		"too large": {Data: []byte("{}" + strings.Repeat(" ", maxFile))},
		"a link":    {Data: []byte("other.json"), Mode: fs.ModeSymlink},
	} {
		change := changeOf(files{"package.json": "{}"}, files{"package.json": ""})
		change.Side = fstest.MapFS{"package.json": file, "other.json": {Data: []byte("{}")}}
		assert.Equal(t, "harness unchecked", rolesOf(Sort(change), "package.json"), title)
	}
}

func TestAFileTooLargeToShowThatItIsCodeIsATest(t *testing.T) {
	large := strings.Repeat("\n", maxFile+1)
	base := files{"checks.py": large, "src/main/test_a.py": large}
	change := changeOf(base, files{"checks.py": "", "src/main/test_a.py": ""})
	change.Suites = []string{"checks"}
	assert.Equal(t, change.Paths, Sort(change).Tests)
}

func TestDeclared(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"a_test.go":  {"func TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}", "TestA"},
		"a.py":       {"\ufeffdef test_a():\r\n    pass\r\ndef helper(): pass", "test_a"},
		"a.ts":       {"it('adds up', f)\nit(`is ${n}`, f)\nit.skip('later', f)", "adds up"},
		"a.rb":       {"describe 'x' do\n  it 'adds' do", "adds"},
		"a.rs":       {"#[tokio::test]\n#[should_panic]\nasync fn adds() {}\nfn helper() {}", "adds"},
		"ATest.java": {"@Test\npublic void adds() {}\nvoid helper() {}", "adds"},
		"ATest.php":  {"public function testAdds() {}\nfunction helper() {}", "testAdds"},
		"a.bats":     {`@test "adds up" {`, "adds up"},
	} {
		assert.Equal(t, []string{c.want}, Declared(name, []byte(c.text)), name)
	}
}
