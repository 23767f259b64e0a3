package tests

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func TestNpmKeepsTheLockfilesPackages(t *testing.T) {
	needProgram(t, "npm")
	w := parallelWorld(t)
	r := w.newRegistry()
	files, lock := nodeClone(r)
	files["package-lock.json"] = lock
	w.cloneWithHost("npm", r, files)
	keep := w.rerun(0, "", "-- npm test").Prepared[0]
	assert.Zero(t, *keep.ExitCode, keep.Output)
	w.passesWithoutAsking(r, "npm", "test")
}

// pnpmClone has a dependency that only r serves, and more keys in its package.json.
func pnpmClone(r *registry, keys string) registryFiles {
	r.addNpmPackage("dep", "", registryFiles{"index.js": ""})
	return registryFiles{
		"package.json":        `{` + keys + `"dependencies":{"dep":"1.0.0"},"scripts":{"test":"node -r dep -e 0"}}`,
		"pnpm-workspace.yaml": "updateNotifier: false\nfetchRetries: 0\n",
	}
}

func TestPnpmGetsTheUsersRegistry(t *testing.T) {
	needProgram(t, "pnpm")
	w := parallelWorld(t)
	r := w.newRegistry()
	w.env = append(w.env, "npm_config_registry="+r.url, "pnpm_config_registry="+r.url) // before pnpm 11, and since
	w.cloneWithHost("pnpm", r, pnpmClone(r, ""))
	w.rerun(0, "", "-- pnpm test")
}

func TestAPinnedPnpmIsNoFailure(t *testing.T) {
	needProgram(t, "pnpm")
	needProgram(t, "make")
	w := parallelWorld(t)
	r := w.newRegistry()
	r.rest = http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		assert.NotContains(t, request.URL.Path, "pnpm")
		http.NotFound(reply, request)
	})
	files := pnpmClone(r, `"packageManager": "pnpm@10.0.1", `)
	files[".npmrc"] = "registry=" + r.url + "\nfetch-retries=0\n"
	w.cloneWithHost("pnpm", r, files)
	w.rerun(0, "", "-- pnpm test")

	w.grantPresets("")
	w.write("package.json", `{"packageManager": "pnpm@10.0.1", "scripts": {"test": "true"}}`)
	w.behindMake(0, "", "pnpm test")

	w.write("package.json", `{"packageManager": "pnpm@10.0.1", "engines": {"pnpm": "10.0.1"},
		"scripts": {"test": "pnpm install"}}`)
	w.rerun(3, record.DependenciesMissing, "-- pnpm test")
}

func TestARunnerIsPreparedByTheProjectsManager(t *testing.T) {
	needProgram(t, "pnpm")
	needProgram(t, "yarn")
	w := parallelWorld(t)
	r := w.newRegistry()
	files := pnpmClone(r, "")
	files[".npmrc"] = "registry=" + r.url + "\n"
	files["m.test.js"] = `require("node:test")("loads", () => require("dep"))`
	w.cloneWithHost("node", r, files)
	w.start("init", "--preset", "vitest", "--write").exits(0)
	checkManagers := func(manager, command string) {
		w.Helper()
		steps := w.rerun(0, record.DryRun, "--dry-run "+command).Command.Prepare
		steps = slices.DeleteFunc(steps, func(step document.PrepareStep) bool { return step.Skipped })
		require.NotEmpty(t, steps)
		assert.Equal(t, []string{manager, "install"}, steps[0].Argv[:2], command)
	}
	checkManagers("npm", "-- npx vitest run")
	checkManagers("pnpm", "-- pnpm exec vitest run")
	checkManagers("yarn", "-- yarn vitest run")

	w.sh("pnpm install --lockfile-only; git init -q; git add .; git commit -qm one")
	checkManagers("pnpm", "--at HEAD -- npx vitest run")
	for _, step := range w.rerun(0, "", "--at HEAD -- node --test").Prepared {
		assert.Equal(t, "pnpm", step.Argv[0])
	}
}

func TestUvWarnsOfNothingDeprecated(t *testing.T) {
	t.Parallel()
	needProgram(t, "uv")
	for preset, command := range map[string]string{"uv": "uv run --frozen pytest", "unittest": "python3 -m unittest"} {
		t.Run(preset, func(t *testing.T) {
			w := parallelWorld(t)
			r := w.newRegistry()
			w.env = append(w.env, "UV_DEFAULT_INDEX="+r.url+"/simple", "UV_PYTHON_DOWNLOADS=never")
			w.cloneWithHost(preset, r, pythonClone(r))
			w.sh("uv lock --quiet --no-cache")
			steps := w.rerunWithoutTheCheckoutsCode(strings.Fields(command)...).Prepared
			require.NotEmpty(t, steps)
			for _, step := range steps {
				assert.Zero(t, *step.ExitCode, step.Output)
				assert.NotContains(t, step.Output, "deprecated")
			}
		})
	}
}

func TestAWorkspacesNodeModulesIsCarriedToo(t *testing.T) {
	t.Parallel()
	needProgram(t, "node")
	for name, settings := range map[string]registryFiles{
		"npm":  {"package.json": `{"workspaces": ["packages/*"]}`},
		"pnpm": {"package.json": "{}", "pnpm-workspace.yaml": "packages:\r\n  # ours\r\n  - 'packages/*'\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			settings[".gitignore"] = "node_modules/\n"
			settings["node_modules/.keep"] = ""
			w.freshClone("node", settings)
			addWorkspace := func(name string) {
				dir := "packages/" + name
				w.write(dir+"/package.json", `{"dependencies": {"dep": "2"}}`)
				w.write(dir+"/node_modules/dep/package.json", `{"version": "2.0.0"}`)
				w.write(dir+"/node_modules/dep/index.js", "")
				w.write(dir+"/m.test.js", fmt.Sprintf(`require("node:test")(%q, () => require("dep"))`, name))
				w.sh("git init -q; git add .; git commit -qm " + name)
			}
			addWorkspace("a")
			addWorkspace("b")

			r := w.rerun(0, "", "--at HEAD --carry node_modules -- node --test")
			carried := []string{"node_modules", "packages/a/node_modules", "packages/b/node_modules"}
			assert.Equal(t, carried, r.Subject.Carried)
			w.verifyLast(0, "--source", "commit", "--carry", "node_modules")
			w.verifyLast(1, "--source", "commit", "--carry", "packages/a/node_modules")

			r = w.rerun(0, "", "--at HEAD~ --carry node_modules -- node --test")
			assert.Equal(t, carried[:2], r.Subject.Carried, "that commit has no packages/b")

			w.write("packages/a/node_modules/dep/package.json", `{"version": "1.0.0"}`)
			w.rerun(3, record.DependenciesMissing, "--at HEAD --carry node_modules -- node --test")
		})
	}
}
