package tests

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

const commitEverything = "git init -q; git add -A; git commit -qm next"

// breakUnnoticed replaces a text in a file, which keeps its time. So does a file that is restored from a backup.
func (w *world) breakUnnoticed(file, old, broken string) {
	w.Helper()
	w.sh("cp -p " + file + " ~/before; sed -i 's|" + old + "|" + broken + "|' " + file + "; touch -r ~/before " + file)
}

func halvingProject() registryFiles {
	return registryFiles{
		".gitignore":        "__pycache__\n",
		"mypkg/__init__.py": "from .calc import half\n",
		"mypkg/calc.py":     "def half(n): return n // 2\n",
		"tests/test_half.py": "import unittest, mypkg\nclass T(unittest.TestCase):\n" +
			"    def test_half(self): assert mypkg.half(8) == 4\n",
	}
}

// useDebiansPython puts it first on PATH, and returns where this user installs packages for it.
func (w *world) useDebiansPython() (packages string) {
	w.Helper()
	needProgram(w.T, "/usr/bin/pytest")
	w.env = append(w.env, "PATH=/usr/bin:/bin")
	packages = w.sh("python3 -c 'import site; print(site.getusersitepackages())'")
	w.sh("mkdir -p " + packages)
	return packages
}

func TestOldBytecodeNeverAnswers(t *testing.T) {
	confinedTiersOnce(t, func(w *world) {
		w.useDebiansPython()
		w.freshClone("pytest", halvingProject())
		w.start("init", "--preset", "unittest", "--write").exits(0)
		const pytest = "python3 -m pytest -q"
		w.sh(pytest)
		w.breakUnnoticed("tests/test_half.py", "== 4", "== 5")
		w.sh(pytest) // pytest's own bytecode of the test still passes
		w.rerun(1, record.TestsFailed, "-- "+pytest)

		w.breakUnnoticed("tests/test_half.py", "== 5", "== 4")
		w.sh("python3 -m compileall -qf --invalidation-mode unchecked-hash mypkg")
		w.write("mypkg/calc.py", "def half(n): return n // 3 # broken\n")
		w.sh("rm .gitignore; python3 -m unittest discover -s tests; " + commitEverything)
		w.rerun(1, record.TestsFailed, "--at HEAD -- python3 -m unittest discover -s tests")
	})
}

func TestInstalledLibrariesKeepTheirBytecode(t *testing.T) {
	w := parallelWorld(t)
	w.write(w.useDebiansPython()+"/library.py", "")
	w.configure(shellRule)
	output := w.passes(`python3 -c 'import json, library; print(json.__cached__, library.__cached__)'`).Output
	assert.Regexp(t, `^/usr/lib/\S+/json/__pycache__/\S+ \S+/site-packages/__pycache__/library`, output)
}

func TestAnInstalledCopyGivesNoVerdict(t *testing.T) {
	confinedTiersOnce(t, func(w *world) {
		packages := w.useDebiansPython()
		w.freshClone("pytest", halvingProject())
		w.sh("cp -r mypkg " + packages + "; " + commitEverything)
		w.rerun(0, "", "--at HEAD -- pytest") // the copy is the same code

		w.sh("sed -i 's|// 2|// 3|' mypkg/calc.py; " + commitEverything)
		r := w.rerun(3, record.Incomplete, "--at HEAD -- pytest")
		assert.Contains(w, r.Message, "site-packages/mypkg/calc.py, which is not the checkout's mypkg/calc.py")

		w.sh("git checkout -q HEAD~ mypkg; sed -i 's|// 2|// 3|' " + packages + "/mypkg/calc.py; rm mypkg/calc.py")
		r = w.rerun(3, record.Incomplete, "-- pytest") // the copy fails, in a file that the checkout has deleted
		assert.Contains(w, r.Message, "mypkg/calc.py")
	})
}

func TestThePythonThatRunsTheTestsIsAsked(t *testing.T) {
	w := parallelWorld(t)
	w.useDebiansPython()
	// This python3 has another copy of the package, and not the dependency that Debian's has.
	w.sh("python3 -m venv --without-pip ~/other; echo old > $(echo ~/other/lib/*/site-packages)/mine.py")
	w.env = append(w.env, "PATH="+w.home+"/other/bin:/usr/bin:/bin")
	w.freshClone("pytest", registryFiles{
		"pyproject.toml": "[build-system]\nrequires = []\n[project]\nname = 'mine'\ndependencies = ['pluggy']\n" +
			"[tool.pytest.ini_options]\npythonpath = ['src']\n",
		"src/mine.py":  "new = True\n",
		"test_mine.py": "import mine\ndef test_new(): assert mine.new\n",
	})
	assert.Contains(t, w.rerun(0, "", "-- pytest").Prepared[0].Output, "has all that the project needs")
}

func TestAnInstalledGemGivesNoVerdict(t *testing.T) {
	needProgram(t, "rspec")
	w := parallelWorld(t)
	w.freshClone("rspec", registryFiles{
		"mine.gemspec": "Gem::Specification.new('mine', '1.0') { |s| s.summary = 'm'; s.authors = ['m']; " +
			"s.files = ['lib/mine.rb'] }\n",
		"lib/mine.rb":       "MINE = 1\n",
		"spec/mine_spec.rb": "require 'mine'\nRSpec.describe('mine') { it('is') { expect(MINE).to eq 1 } }\n",
	})
	w.sh("gem build -q mine.gemspec; gem install --local --user-install --no-document mine-1.0.gem")
	w.rerun(0, "", "-- rspec")
	w.sh("rm lib/mine.rb")
	assert.Contains(t, w.rerun(3, record.Incomplete, "-- rspec").Message, "the checkout's lib/mine.rb")
}

func TestCargoCompilesTheWorkspaceAgainButNotItsDependencies(t *testing.T) {
	needProgram(t, "cargo")
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.freshClone("cargo", registryFiles{
		"Cargo.toml": "[package]\nname = 'm'\nversion = '0.1.0'\n[dependencies]\ndep = { path = 'dep' }\n" +
			"[workspace]\nexclude = ['dep']\n",
		"src/lib.rs":     "#[test] fn half() { assert_eq!(8 / 2, 4) }\n",
		"dep/Cargo.toml": "[package]\nname = 'dep'\nversion = '0.1.0'\n",
		"dep/src/lib.rs": "",
	})
	w.sh("cargo test --lib")
	w.breakUnnoticed("src/lib.rs", "8 / 2", "8 / 3")
	w.sh("cargo test --lib")
	assert.NotContains(t, w.rerun(1, record.TestsFailed, "-- cargo test --lib").Runs[0].Output, "Compiling dep")
}

func TestMavenCompilesAgain(t *testing.T) {
	w := mavenWorld(t)
	const command = "mvn -o -q test -Dtest=GoodTest"
	w.write("src/main/java/Half.java", "class Half { int four = 4; }\n")
	w.sh(command)
	w.breakUnnoticed("src/main/java/Half.java", "= 4", "= x")
	w.rerun(1, record.BuildFailed, "-- "+command)
}

// workspaces is a repository whose one package has a test that passes while a file outside that package exists.
// No task runner takes that file for an input.
func workspaces(scripts, settings string) registryFiles {
	return registryFiles{
		".gitignore": "node_modules\n.turbo\n.wireit\n",
		"package.json": `{"name":"top","packageManager":"npm@10.0.0","workspaces":["a"],` +
			`"scripts":` + scripts + `}`,
		"package-lock.json": `{"lockfileVersion":3,"packages":{"":{},"a":{}}}`,
		"turbo.json":        `{"tasks":{"test":{}}}`,
		"a/package.json":    `{"name":"a","version":"1.0.0",` + settings + `}`,
		"a/a.test.js":       `require('node:test')('reads', () => { require('fs').readFileSync('../needed') })`,
		"needed":            "",
	}
}

func TestTaskRunnersReplayNothing(t *testing.T) {
	installed := testTools() + "/tasks/node_modules"
	needProgram(t, installed+"/.bin/turbo")
	const plain = `"scripts":{"test":"node --test"}`
	const wired = `"scripts":{"test":"wireit"},"wireit":{"test":{"command":"node --test","files":["*.js"],"output":[]}}`
	for name, c := range map[string]struct {
		script, settings string
		code             int
		reason           record.Reason
	}{
		"turbo":            {"turbo run test", plain, 1, record.TestsFailed},
		"turbo, overruled": {"TURBO_FORCE=false turbo run test", plain, 3, record.Incomplete},
		"wireit":           {"npm test -w a", wired, 3, record.Incomplete},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.freshClone("npm", workspaces(`{"test":"`+c.script+`"}`, c.settings),
				"TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "TURBO_DAEMON=false")
			const rule = "[[acquisition_exec.rule]]\nreason = 'test'\nargv = ['npm', 'test']\nreadable = [%q]"
			w.configure(rule, installed)
			w.sh("mkdir node_modules; ln -s '" + installed + "/.bin' node_modules")
			w.sh(commitEverything + "; npm test; rm needed; npm test")
			w.rerun(c.code, c.reason, "-- npm test")
		})
	}
}

func TestACarriedLinkLeadsToTheCommit(t *testing.T) {
	needProgram(t, "node")
	confinedTiersOnce(t, func(w *world) {
		w.freshClone("node", registryFiles{
			".gitignore":   "node_modules\n",
			"package.json": "{}",
			"a/index.js":   "throw new Error('broken')",
			"a.test.js":    "require('node:test')('loads', () => { require('a') })",
		})
		w.sh(commitEverything + `; mkdir node_modules; ln -s "$PWD/a" node_modules/a; : > a/index.js; node --test`)
		r := w.rerun(1, record.TestsFailed, "--at HEAD --carry node_modules -- node --test")
		assert.Contains(w, r.Tests.Cases[0].Message, "broken")
	})
}

func cmakeProject() registryFiles {
	return registryFiles{
		".gitignore": "out\n",
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(m C)\nenable_testing()\n" +
			"add_executable(m m.c)\nadd_test(NAME runs COMMAND m)\n" +
			"option(EXTRA more OFF)\nif(EXTRA)\nadd_test(NAME extra COMMAND false)\nendif()\n",
		"m.c": "int main(void) { return 0; }\n",
	}
}

func TestCTestRunsABuildOfThisSource(t *testing.T) {
	needProgram(t, "cmake")
	confinedTiersOnce(t, func(w *world) {
		const ctest = "-- ctest --test-dir out"
		w.freshClone("cmake", cmakeProject())
		w.sh(commitEverything + "; cmake -B out -DEXTRA=ON; cmake --build out")
		assert.Contains(w, w.rerun(0, "", "--at HEAD "+ctest).Message, "EXTRA=OFF instead of ON")
		r := w.rerun(1, record.TestsFailed, "--at HEAD --carry out/CMakeCache.txt "+ctest)
		assert.Equal(w, "1 of 2 tests failed", r.Message)

		w.write("m.c", "int main(void) { return 1; }\n")
		assert.Equal(w, "2 of 2 tests failed", w.rerun(1, record.TestsFailed, ctest).Message)
		assert.Equal(w, "2 of 2 tests failed", w.rerun(1, record.TestsFailed, "--cwd out -- ctest").Message)

		// With no step to build it.
		w.configure("allowed_commands = ['ctest --test-dir out -R runs']")
		assert.Contains(w, w.rerun(3, record.Incomplete, ctest+" -R runs").Message, "out, which is older than m.c")
	})
}

func TestMesonRunsABuildOfThisSource(t *testing.T) {
	needProgram(t, "meson")
	confinedTiersOnce(t, func(w *world) {
		output := func(flags ...string) string {
			r := w.start(slices.Concat([]string{"rerun"}, flags, []string{"--", "meson", "test", "-C", "out"})...)
			_ = r.Wait()
			return r.stdout.String()
		}
		w.freshClone("meson", registryFiles{
			".gitignore":  "out\n",
			"meson.build": "project('m')\ntest('runs', find_program('check'))\n",
			"check":       "#!/bin/sh\nexit 0\n",
		})
		w.sh(commitEverything + "; meson setup out")
		w.write("check", "#!/bin/sh\necho broken; exit 1\n")
		assert.Regexp(w, `runs +OK`, output("--at", "HEAD"))
		assert.Contains(w, output(), "broken")
	})
}
