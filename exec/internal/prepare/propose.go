package prepare

import (
	"slices"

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

// markers has a row for each language. In a row, the first marker that is found wins.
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
}

// Propose says which presets seem to suit the tree. The tree chooses only among their names.
func (t Tree) Propose() []Proposal {
	proposals := []Proposal{}
	for _, row := range markers {
		at := slices.IndexFunc(row, func(s marker) bool {
			return t.Needs(grants.Step{When: []string{grants.Upward + s.file}, Mentions: s.mentions})
		})
		if at >= 0 {
			proposals = append(proposals, Proposal{Preset: row[at].preset, Because: row[at].file})
		}
	}
	return proposals
}
