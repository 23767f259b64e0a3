package prepare

import (
	"fornax-acquire-exec/exec/internal/gate/grants"
)

// A Proposal is a preset that seems to suit a tree.
type Proposal struct {
	Preset string `json:"preset"`
	// Because is the file that suggests it.
	Because string `json:"because"`
}

// A marker is a file that suggests a preset, if it holds one of mentions or there are none.
type marker struct {
	preset   string
	file     string
	mentions []string
}

// markers has a row for each choice. In a row, the first marker that is found wins. A language's package manager or
// main preset comes before its other runners.
var markers = [][]marker{
	{{preset: "go", file: "go.mod"}, {preset: "go", file: "go.work"}},
	{{preset: "cargo", file: "Cargo.toml"}},
	{{preset: "nextest", file: ".config/nextest.toml"}},
	{
		{preset: "pnpm", file: "pnpm-lock.yaml"},
		{preset: "yarn", file: "yarn.lock"},
		{preset: "npm", file: "package.json"},
	},
	{
		{preset: "pytest", file: "pytest.ini"},
		{preset: "pytest", file: "conftest.py"},
		{preset: "pytest", file: "pyproject.toml"},
		{preset: "pytest", file: "setup.py"},
		{preset: "pytest", file: "requirements.txt"},
	},
	{
		{preset: "maven", file: "pom.xml"},
		{preset: "gradle", file: "build.gradle"},
		{preset: "gradle", file: "build.gradle.kts"},
		{preset: "gradle", file: "settings.gradle"},
		{preset: "gradle", file: "settings.gradle.kts"},
	},
	{{preset: "cmake", file: "CMakeLists.txt"}},
	{{preset: "meson", file: "meson.build"}},
	{{preset: "rspec", file: ".rspec"}, {preset: "rspec", file: "Gemfile", mentions: []string{"rspec"}}},
	{{preset: "minitest", file: "Rakefile", mentions: []string{"TestTask"}}},
	{{preset: "phpunit", file: "phpunit.xml"}, {preset: "phpunit", file: "phpunit.xml.dist"}},
	{{preset: "make", file: "Makefile", mentions: []string{"\ntest:", "\ncheck:", "PHONY: test"}}},

	{{preset: "ginkgo", file: "go.mod", mentions: []string{"github.com/onsi/ginkgo"}}},
	{
		{preset: "gotestsum", file: "go.mod", mentions: []string{"gotestsum"}},
		{preset: "gotestsum", file: "Makefile", mentions: []string{"gotestsum"}},
	},
	{{preset: "jest", file: "package.json", mentions: []string{`"jest"`}}},
	{{preset: "vitest", file: "package.json", mentions: []string{`"vitest"`}}},
	{{preset: "mocha", file: "package.json", mentions: []string{`"mocha"`}}},
	{{preset: "ava", file: "package.json", mentions: []string{`"ava"`}}},
	{{preset: "jasmine", file: "package.json", mentions: []string{`"jasmine"`}}},
	{{preset: "uvu", file: "package.json", mentions: []string{`"uvu"`}}},
	{{preset: "node", file: "package.json", mentions: []string{"node --test"}}},
	{
		{preset: "tap", file: "package.json", mentions: []string{`"tape"`}},
		{preset: "tap", file: "Makefile.PL"},
		{preset: "tap", file: "cpanfile"},
	},
	{
		{preset: "unittest", file: "pyproject.toml", mentions: []string{"-m unittest"}},
		{preset: "unittest", file: "tox.ini", mentions: []string{"-m unittest"}},
		{preset: "unittest", file: "Makefile", mentions: []string{"-m unittest"}},
		{preset: "unittest", file: "README.md", mentions: []string{"-m unittest"}},
	},
	{
		{preset: "uv", file: "uv.lock"},
		{preset: "poetry", file: "poetry.lock"},
	},
	{
		{preset: "tox", file: "tox.ini"},
		{preset: "tox", file: "pyproject.toml", mentions: []string{"[tool.tox"}},
	},
	{
		{preset: "bats", file: "test/test_helper.bash"},
		{preset: "bats", file: ".gitmodules", mentions: []string{"bats-core"}},
		{preset: "bats", file: "package.json", mentions: []string{`"bats"`}},
		{preset: "bats", file: "Makefile", mentions: []string{"\tbats "}},
	},
}

// Propose says which presets seem to suit the working directory, by its files and those above it. The tree chooses
// only among their names.
func (t Tree) Propose() []Proposal {
	proposals := []Proposal{}
	for _, row := range markers {
		if found, ok := t.firstMarker(row); ok {
			proposals = append(proposals, Proposal{Preset: found.preset, Because: found.file})
		}
	}
	return proposals
}

func (t Tree) firstMarker(row []marker) (marker, bool) {
	for _, m := range row {
		if t.Needs(grants.Step{When: []string{grants.Upward + m.file}, Mentions: m.mentions}) {
			return m, true
		}
	}
	return marker{}, false
}
