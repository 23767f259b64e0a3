package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

func TestAWorkspacesTestsAreCounted(t *testing.T) {
	needProgram(t, "npm")
	needProgram(t, "pnpm")
	w := parallelWorld(t)
	files := registryFiles{
		"package.json":            `{"workspaces": ["packages/*"]}`,
		"pnpm-workspace.yaml":     "packages: ['packages/*']\nverifyDepsBeforeRun: false\n",
		"node_modules/.keep":      "",
		"packages/c/package.json": `{"name": "c"}`,
	}
	for _, name := range []string{"a", "b"} {
		files["packages/"+name+"/package.json"] = `{"name": "` + name + `", "scripts": {"test": "node --test"}}`
		files["packages/"+name+"/m.test.js"] = `require("node:test")("` + name + `", () => {})`
	}
	w.freshClone("npm", files)
	w.start("init", "--preset", "pnpm", "--write").exits(0)
	for command, passed := range map[string]int{
		"npm test -w a": 1, "npm test --workspaces --if-present": 2, "pnpm -r test": 2, "pnpm --filter b test": 1,
	} {
		assert.Equal(t, passed, w.rerun(0, "", "-- "+command).Tests.Passed, command)
	}
	for _, command := range []string{"npm test -w c --if-present", "pnpm --filter absent test"} {
		w.rerun(3, record.NoTests, "-- "+command)
	}
}

func TestTheCheckoutsVirtualenvNeedsNoStep(t *testing.T) {
	needProgram(t, "python3")
	w := parallelWorld(t)
	w.freshClone("unittest", registryFiles{
		"requirements.txt": "absent\n",
		"test_a.py":        "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n",
	})
	w.sh("python3 -m venv --without-pip .venv")
	r := w.rerun(0, "", "-- .venv/bin/python -m unittest")
	assert.Equal(t, 1, r.Tests.Passed)
	assert.Empty(t, r.Prepared)
}

func TestTheHintToCarryWorks(t *testing.T) {
	needProgram(t, "npm")
	w := parallelWorld(t)
	w.freshClone("node", registryFiles{
		".gitignore":                    "node_modules/\n",
		"package.json":                  `{"dependencies": {"dep": "1"}}`,
		"node_modules/dep/package.json": `{"version": "1.0.0"}`,
		"node_modules/dep/index.js":     "",
		"lib/m.test.js":                 `require("dep"); require("node:test")("loads", () => {})`,
	}, "npm_config_registry="+w.newRegistry().url)
	w.sh("git init -q; git add .; git commit -qm one")
	const command = " --cwd lib --at HEAD -- node --test"
	hint := w.rerun(3, record.DependenciesMissing, command).Hint
	quoted := strings.Split(hint, "`")
	require.Greater(t, len(quoted), 1, hint)
	assert.Equal(t, []string{"node_modules"}, w.rerun(0, "", quoted[1]+command).Subject.Carried)
}

func TestABareInitFindsTheProjectsBelow(t *testing.T) {
	w := parallelWorld(t)
	w.write(w.fornax+"/config.toml", "# mine\n")
	said := w.start("init").exits(0).stderr.String()
	assert.Contains(t, said, "was not changed")
	assert.NotContains(t, said, "already grants")

	w.write("services/api/go.mod", "module m\n")
	assert.Contains(t, w.terminal("init").answer("y\n").shows(0), "Found services/api/go.mod")
	w.attempt(0, record.DryRun, "rerun", "--dry-run", "--cwd", "services/api", "--", "go", "test")
}
