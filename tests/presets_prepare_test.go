package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// confinedTiersOnce is confinedTiers for a slow test. It runs as an ordinary user alone.
func confinedTiersOnce(t *testing.T, test func(*world)) {
	t.Parallel()
	for tier, host := range confiningHosts {
		t.Run(string(tier), func(t *testing.T) {
			w := parallelWorld(t)
			w.host = host
			if os.Geteuid() == 0 {
				w.uid = nobody
			}
			w.configureSteps()
			w.needTier(tier)
			test(w)
		})
	}
}

// freshClone grants a preset to a user who has no config and has downloaded nothing.
func (w *world) freshClone(preset string, files registryFiles, env ...string) {
	w.Helper()
	w.dir = w.top + "/src/clone" // npm and Python put the checkout on lists that a colon divides
	for name, text := range files {
		w.write(name, text)
	}
	w.env = append(append(w.env, "GOMODCACHE=", "CARGO_HOME=", "GOFLAGS="), env...)
	_ = os.Remove(w.fornax + "/config.toml") // there may be none
	w.start("init", "--preset", preset).exits(0)
}

// passesOnceNamed checks that a rerun is refused the registry, and passes after the hint's command.
func (w *world) passesOnceNamed(r *registry, argv ...string) *document.Record {
	w.Helper()
	argv = append([]string{"rerun", "--"}, argv...)
	refused := w.attempt(3, record.DependenciesMissing, argv...)
	require.Contains(w, refused.Prepared[0].HostsRefused, r.host, refused.Prepared[0].Output)
	assert.Zero(w, r.requests.Load())
	w.followHint(refused)
	return w.attempt(0, "", argv...)
}

// passesWithoutAsking checks that a rerun passes, and sends the registry nothing.
func (w *world) passesWithoutAsking(r *registry, argv ...string) *document.Record {
	w.Helper()
	before := r.requests.Load()
	passed := w.attempt(0, "", append([]string{"rerun", "--"}, argv...)...)
	assert.Equal(w, before, r.requests.Load())
	for _, step := range passed.Prepared {
		assert.Empty(w, step.HostsRefused)
	}
	return passed
}

func goClone(r *registry) registryFiles {
	return registryFiles{
		"go.mod": "module example.test/m\n\ngo 1.21\n\nrequire example.test/dep v1.0.0\n",
		"go.sum": r.addGoModule("example.test/dep", registryFiles{"dep.go": "package dep\nconst N = 1\n"}),
		"m_test.go": `package m
			import ("testing"; "example.test/dep")
			func TestDep(t *testing.T) { t.Log("the test ran", dep.N) }`,
	}
}

func TestGoFromAFreshClone(t *testing.T) {
	confinedTiersOnce(t, func(w *world) {
		r := w.newTLSRegistry()
		w.freshClone("go", goClone(r), "GOPROXY="+r.url, "GOSUMDB=off", "GOCACHE=", "CGO_ENABLED=0")
		first := w.passesOnceNamed(r, "go", "test", "./...")
		require.Len(w, first.Prepared, 2)
		assert.Zero(w, *first.Prepared[1].ExitCode, first.Prepared[1].Output)
		assert.Equal(w, 1, first.Tests.Passed)

		second := w.passesWithoutAsking(r, "go", "test", "./...")
		assert.Len(w, second.Prepared, 1, "what is compiled is not compiled again")
		assert.NoDirExists(w, w.home+"/go")
		assert.NoDirExists(w, w.home+"/.cache")

		// With -x, go prints each program that it runs.
		config := w.fornax + "/config.toml"
		w.write(config, strings.Replace(w.read(config), "\nroots = ", "\nflags = ['-x']\nroots = ", 1))
		third := w.attempt(0, "", "rerun", "--verbose", "--", "go", "test", "-x", "./...")
		assert.Contains(w, third.Runs[0].Output, "/link ")
		assert.NotContains(w, third.Runs[0].Output, "/compile ")
	})
}

func TestGoThatIsCompleteOrVendoredNeedsNoHost(t *testing.T) {
	w := parallelWorld(t)
	r := w.newRegistry()
	w.freshClone("go", goClone(r), "GOPROXY="+r.url, "GOSUMDB=off")
	w.sh("go mod download")
	w.passesWithoutAsking(r, "go", "test", "./...")
	w.sh("go mod vendor; go clean -modcache")
	assert.Empty(t, w.passesWithoutAsking(r, "go", "test", "./...").Prepared)
}

func TestGoFromARegistryOnLoopback(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	r := w.newRegistry()
	w.freshClone("go", goClone(r), "GOPROXY="+r.url, "GOSUMDB=off")
	w.followHint(w.attempt(3, record.DependenciesMissing, "rerun", "--", "go", "test"))
	assert.Len(t, w.attempt(0, "", "rerun", "--", "go", "test").Prepared[0].HostsReached, 1)
}

// Go's cache does not see a header outside a package's directory, so a kept object would outlive it.
func TestACheckoutCannotPoisonGosCache(t *testing.T) {
	needProgram(t, "gcc")
	const test = "package m\nimport \"testing\"\nfunc TestValue(t *testing.T) { if value() != 1 { t.Fail() } }\n"
	for name, files := range map[string]registryFiles{
		"cgo": {"m.go": "package m\n// #include \"inc/value.h\"\nimport \"C\"\nfunc value() int { return C.VALUE }\n"},
		"assembly": {
			"m.go": "package m\nvar number int64\nfunc value() int64 { return number }\n",
			"m.s":  "#include \"inc/value.h\"\nDATA ·number+0(SB)/8, $VALUE\nGLOBL ·number(SB), 16, $8\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.needTier(record.Namespaces)
			files["go.mod"] = "module example.test/m\n\ngo 1.21\n"
			files["m_test.go"] = test
			files["inc/value.h"] = "#define VALUE 1\n"
			w.freshClone("go", files)
			first := w.attempt(0, "", "rerun", "--", "go", "test", "./...")
			require.Zero(t, *first.Prepared[1].ExitCode, first.Prepared[1].Output)
			w.write("inc/value.h", "#define VALUE 2\n")
			w.attempt(1, record.TestsFailed, "rerun", "--", "go", "test", "./...")
		})
	}
}

func TestGosKeepStepsRunNothingOfTheCheckout(t *testing.T) {
	w := parallelWorld(t)
	w.freshClone("go", registryFiles{
		"go.mod":  "module example.test/m\n\ngo 1.21\n",
		"main.go": "package main\nfunc main() {}\n",
		"main_test.go": `package main
			import ("os"; "testing")
			func TestA(*testing.T) { os.Mkdir("ran", 0o755) }`,
		"hook": "#!/bin/sh\ntouch hooked\n",
	})
	w.sh("git init -q; git add .; git commit -qm one; git config core.fsmonitor ./hook")
	config := w.fornax + "/config.toml"
	w.write(config, w.read(config)+stepTable("test ! -e ran; test ! -e hooked"))
	assert.Len(t, w.attempt(0, "", "rerun", "--", "go", "test", "./...").Prepared, 3)
}

// installScript notes whether it had the proxy.
const installScript = `"postinstall": "echo built$npm_config_proxy$HTTP_PROXY >> built"`

func nodeClone(r *registry) (files registryFiles, lock string) {
	url, integrity := r.addNpmPackage("dep", installScript, registryFiles{"index.js": "module.exports = 1"})
	files = registryFiles{
		"package.json": `{"name": "m", "dependencies": {"dep": "1.0.0"}, "allowScripts": {"dep": true},
			"scripts": {"test": "node --test", "prepare": "echo built$HTTP_PROXY > built"}}`,
		"m.test.js": `const assert = require("assert"), fs = require("fs"), path = require("path");
			const dir = path.dirname(require.resolve("dep"));
			require("node:test")("built with no network", () => {
				assert.equal(fs.readFileSync(dir + "/built", "utf8"), "built\n");
				assert.equal(fs.readFileSync("built", "utf8"), "built\n");
			});`,
		".npmrc": "registry=" + r.url + "\nupdate-notifier=false\nonly-built-dependencies[]=dep\n",
		// Each manager and version has its own way to allow an install script.
		"pnpm-workspace.yaml": "allowBuilds: {dep: true}\nupdateNotifier: false\n",
	}
	return files, fmt.Sprintf(`{"name": "m", "lockfileVersion": 3, "packages": {
		"": {"name": "m", "dependencies": {"dep": "1.0.0"}},
		"node_modules/dep": {"version": "1.0.0", "resolved": %q, "integrity": %q, "hasInstallScript": true}}}`,
		url, integrity)
}

func TestNpmFromAFreshClone(t *testing.T) {
	needProgram(t, "npm")
	confinedTiersOnce(t, func(w *world) {
		r := w.newRegistry()
		files, lock := nodeClone(r)
		files["package-lock.json"] = lock
		w.freshClone("npm", files)
		w.passesOnceNamed(r, "npm", "test")
		w.passesWithoutAsking(r, "npm", "test")
		assert.NoDirExists(w, w.dir+"/node_modules")
		assert.NoDirExists(w, w.home+"/.npm")
	})
}

func TestNpmThatIsCompleteHasNoSteps(t *testing.T) {
	needProgram(t, "npm")
	w := parallelWorld(t)
	w.freshClone("npm", registryFiles{"package.json": `{"scripts": {"test": "true"}}`})
	assert.Empty(t, w.attempt(0, "", "rerun", "--", "npm", "test").Prepared)
	w.write("package.json", `{"scripts": {"test": "true"}, "dependencies": {"dep": "1"}}`)
	w.write("node_modules/dep/package.json", "{}")
	assert.Empty(t, w.attempt(0, "", "rerun", "--", "npm", "test").Prepared)
}

func TestPnpmAndYarnFromAFreshClone(t *testing.T) {
	for _, manager := range []string{"pnpm", "yarn"} {
		t.Run(manager, func(t *testing.T) {
			needProgram(t, manager)
			w := parallelWorld(t)
			r := w.newRegistry()
			files, _ := nodeClone(r)
			const snoop = `if (process.env.HTTP_PROXY) throw new Error("the checkout's code has the proxy")`
			files[".pnpmfile.cjs"] = snoop
			files["own-yarn.js"] = snoop + `; process.env.YARN_IGNORE_PATH = "1";
				const run = require("child_process").spawnSync("yarn", process.argv.slice(2), {stdio: "inherit"});
				process.exit(run.status)`
			files[".yarnrc"] = "yarn-path \"./own-yarn.js\"\nregistry \"" + r.url + "\"\n"
			w.freshClone(manager, files)
			config := w.fornax + "/config.toml"
			readable := fmt.Sprintf("\nreadable = [%q]\nroots = ", testTools())
			w.write(config, strings.ReplaceAll(w.read(config), "\nroots = ", readable))
			w.passesOnceNamed(r, manager, "test")
		})
	}
}

func pythonClone(r *registry) registryFiles {
	r.addWheel("dep", registryFiles{"dep.py": "N = 1\n"})
	r.addWheel("backend", registryFiles{"backend.py": `
import os, zipfile
def build_editable(directory, *_, **__):
    assert "HTTP_PROXY" not in os.environ
    with zipfile.ZipFile(directory + "/m-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("m.pth", os.getcwd() + "/src")
        wheel.writestr("m-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: m\nVersion: 1\n")
        wheel.writestr("m-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("m-1.dist-info/RECORD", "")
    return "m-1-py3-none-any.whl"
`})
	return registryFiles{
		"pyproject.toml": "[project]\nname = 'm'\nversion = '1'\ndependencies = ['dep>=1']\n" +
			"[build-system]\nrequires = ['backend']\nbuild-backend = 'backend'\n",
		"src/m.py": "from dep import N\n",
		"test_m.py": "import m, unittest\nclass T(unittest.TestCase):\n" +
			"    def test_n(self): self.assertEqual(m.N, 1)\n",
	}
}

func TestPythonFromAFreshClone(t *testing.T) {
	needProgram(t, "python3")
	for _, installer := range []string{"pip", "uv"} {
		t.Run(installer, func(t *testing.T) {
			w := parallelWorld(t)
			r := w.newRegistry()
			files := pythonClone(r)
			if installer == "uv" {
				needProgram(t, "uv")
				files["uv.lock"] = "[[package]]\nname = 'dep'\nversion = '1.0'\n"
			}
			w.freshClone("unittest", files, "PIP_INDEX_URL="+r.url+"/simple")
			w.passesOnceNamed(r, "python3", "-m", "unittest")
			passed := w.attempt(0, "", "rerun", "--", "python3", "-m", "unittest") // on what the first has kept
			assert.Equal(t, 1, passed.Tests.Passed)
			assert.NoDirExists(t, w.home+"/.fornax-venv")
		})
	}
}

func TestUvFromAFreshClone(t *testing.T) {
	needProgram(t, "uv")
	w := parallelWorld(t)
	r := w.newRegistry()
	files := pythonClone(r)
	r.addWheel("pytest", registryFiles{
		"pytest.py": "import unittest\n" +
			"def main(): unittest.main(None, argv=['', 'discover'])\n",
		"pytest-1.0.dist-info/entry_points.txt": "[console_scripts]\npytest = pytest:main\n",
	})
	files["pyproject.toml"] += "[dependency-groups]\ndev = ['pytest']\n"
	w.freshClone("uv", files, "UV_DEFAULT_INDEX="+r.url+"/simple", "UV_PYTHON_DOWNLOADS=never")
	w.sh("uv lock --quiet --no-cache")
	w.start("init", "--fetch-host", r.host, "--write").exits(0)
	rerun := w.start("rerun", "--", "uv", "run", "--frozen", "pytest")
	_ = rerun.Wait()
	ended, err := parseRecord(rerun.stdout.String())
	require.NoError(t, err)
	require.Len(t, ended.Runs, 1, ended.Message)
	assert.Contains(t, ended.Runs[0].Output, "\nOK", "%+v", ended.Prepared)
}

func TestPytestFromAFreshClone(t *testing.T) {
	needProgram(t, "pytest")
	confinedTiersOnce(t, func(w *world) {
		r := w.newRegistry()
		files := pythonClone(r)
		files["test_m.py"] = "import m\ndef test_n(): assert m.N == 1\n"
		// The registry's pytest is the host's, seen from the virtualenv.
		found := regexp.MustCompile(`imported from (.+)/pytest/`).FindStringSubmatch(w.sh("pytest -VV 2>&1"))
		require.NotNil(w, found)
		r.addWheel("pytest", registryFiles{
			"host.pth":                              found[1] + "\n",
			"pytest-1.0.dist-info/entry_points.txt": "[console_scripts]\npytest = pytest:console_main\n",
		})
		w.freshClone("pytest", files, "PIP_INDEX_URL="+r.url+"/simple")
		assert.Equal(w, 1, w.passesOnceNamed(r, "pytest").Tests.Passed)
	})
}

func TestPythonsKeepStepRunsNothingOfTheCheckout(t *testing.T) {
	needProgram(t, "python3")
	w := parallelWorld(t)
	r := w.newRegistry()
	const announces = "raise SystemExit('the checkout ran')\n"
	sdist := r.tarred("source-1.0/", registryFiles{"setup.py": announces})
	r.addPythonFile("source", "source-1.0.tar.gz", sdist)
	w.freshClone("unittest", registryFiles{
		"requirements.txt": "--no-binary :all:\n-e ./local\n./local\nsource-1.0.tar.gz\n" +
			"url @ " + r.url + "/files/source-1.0.tar.gz\nsource --no-binary=source\nsource\n",
		"source-1.0.tar.gz": sdist,
		"local/setup.py":    announces,
		"json.py":           announces,
		"pip.py":            announces,
		"test_m.py":         "import source\n",
	}, "PIP_INDEX_URL="+r.url+"/simple")
	w.start("init", "--fetch-host", r.host, "--write").exits(0)
	rerun := w.start("rerun", "--", "python3", "-m", "unittest")
	_ = rerun.Wait()
	ended, err := parseRecord(rerun.stdout.String())
	require.NoError(t, err)
	assert.NotContains(t, ended.Prepared[0].Output, "the checkout ran")
	assert.Contains(t, ended.Prepared[0].Output, "No matching distribution found for source")
}

func TestPythonThatIsCompleteNeedsNoHost(t *testing.T) {
	needProgram(t, "python3")
	w := parallelWorld(t)
	r := w.newRegistry()
	w.freshClone("unittest", registryFiles{
		"requirements.txt": "\uFEFFpip >= 1  # is there\r\nabsent; python_version < '3'\r\n",
		"test_m.py":        "import pip, unittest\nclass T(unittest.TestCase):\n    def test_n(self): pass\n",
	}, "PIP_INDEX_URL="+r.url+"/simple")
	w.passesWithoutAsking(r, "python3", "-m", "unittest")
}

func TestPythonTestsTheCheckoutAndNotTheHostsCopyOfIt(t *testing.T) {
	needProgram(t, "python3")
	w := parallelWorld(t)
	r := w.newRegistry()
	files := pythonClone(r)
	files["pyproject.toml"] = strings.NewReplacer("name = 'm'", "name = 'pip'", "'dep>=1'", "").
		Replace(files["pyproject.toml"])
	files["src/m.py"] = "N = 1\n"
	w.freshClone("unittest", files, "PIP_INDEX_URL="+r.url+"/simple")
	w.start("init", "--fetch-host", r.host, "--write").exits(0)
	fetched := w.start("rerun", "--", "python3", "-m", "unittest")
	_ = fetched.Wait()
	assert.NotContains(t, fetched.stdout.String(), "has all that the project needs")
	assert.NotZero(t, r.requests.Load(), "the build backend is fetched, though the host has a pip")
}

func TestCargoFromAFreshClone(t *testing.T) {
	needProgram(t, "cargo")
	for _, whose := range []string{"the user's settings", "the checkout's settings"} {
		t.Run(whose, func(t *testing.T) {
			w := parallelWorld(t)
			r := w.newRegistry()
			r.addCrate("dependency", registryFiles{
				"src/lib.rs": "pub const N: i32 = 1;",
				"build.rs":   `fn main() { assert!(std::env::var("HTTP_PROXY").is_err()) }`,
			})
			w.freshClone("cargo", registryFiles{
				"Cargo.toml": "[package]\nname = 'm'\nversion = '0.1.0'\nedition = '2021'\n" +
					"[dependencies]\ndependency = '1'\n",
				"Cargo.lock": "",
				"src/lib.rs": "#[test] fn n() { assert_eq!(dependency::N, 1) }",
				"wrapper":    "#!/bin/sh\ntest -z \"$HTTP_PROXY\" && exec \"$@\"\n",
			})
			settings := "[source.crates-io]\nreplace-with = 'own'\n[source.own]\nregistry = 'sparse+" + r.url + "/'\n"
			if strings.Contains(whose, "checkout") {
				w.write(".cargo/config.toml", settings+"[build]\nrustc-wrapper = './wrapper'\n")
				w.passesOnceNamed(r, "cargo", "test", "--lib")
				assert.Empty(t, w.keptCaches("list"))
				return
			}
			w.write(w.home+"/.cargo/config.toml", settings)
			w.passesOnceNamed(r, "cargo", "test", "--lib")
			r.files.Delete("/crates/dependency/1.0.0/download")
			w.attempt(0, "", "rerun", "--", "cargo", "test", "--lib")
			assert.NoDirExists(t, w.home+"/.cargo/registry")
		})
	}
}

func TestCMakeConfiguresBuildsAndTests(t *testing.T) {
	needProgram(t, "cmake")
	confinedTiersOnce(t, func(w *world) {
		w.freshClone("cmake", registryFiles{
			"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(m C)\nenable_testing()\n" +
				"add_executable(m m.c)\nadd_test(NAME runs COMMAND m)\n",
			"m.c": "int main(void) { return 0; }\n",
		})
		argv := []string{"rerun", "--repeat", "2", "--", "ctest", "--test-dir", "build"}
		assert.Equal(w, 1, w.attempt(0, "", argv...).Tests.Passed)
		assert.NoDirExists(w, filepath.Join(w.dir, "build"))
		w.write("m.c", "int main(void) { return undeclared; }\n")
		w.attempt(1, record.BuildFailed, argv...)
	})
}
