package prepare

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/toolchain"
)

func TestEveryPresetCanBeProposed(t *testing.T) {
	proposed := map[string]bool{}
	for _, row := range markers {
		for _, m := range row {
			files := fstest.MapFS{m.file: {Data: []byte(strings.Join(m.mentions, "\n"))}}
			for _, proposal := range (Tree{Files: files, Dir: "."}).Propose() {
				proposed[proposal.Preset] = true
			}
		}
	}
	for _, preset := range toolchain.Presets() {
		assert.True(t, proposed[preset.Name], preset.Name)
	}
}

func TestProjectsOfAMonorepo(t *testing.T) {
	files := fstest.MapFS{"web/app/package.json": {Data: []byte(`{"devDependencies": {"vitest": "3"}}`)}}
	for _, name := range []string{
		"web/pnpm-lock.yaml", "services/api/go.mod", "services/auth/go.mod", "a/b/c/pom.xml", "a/b/c/d/meson.build",
		"node_modules/x/Cargo.toml", "vendor/setup.py", "a/testdata/.rspec", ".cache/CMakeLists.txt",
		"other/.git", "other/build.gradle",
	} {
		files[name] = &fstest.MapFile{}
	}
	tree := Tree{Files: files, Dir: "."}
	assert.Empty(t, tree.Propose())
	assert.Equal(t, []Proposal{
		{"pnpm", "web/pnpm-lock.yaml"}, {"go", "services/api/go.mod"}, {"vitest", "web/app/package.json"},
		{"maven", "a/b/c/pom.xml"},
	}, tree.Projects())

	for i := range maxProjectDirs {
		files[fmt.Sprintf("%d/file", i)] = &fstest.MapFile{}
	}
	assert.Empty(t, tree.Projects())
}
