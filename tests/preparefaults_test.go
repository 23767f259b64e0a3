package tests

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

func TestAFailedDownloadIsNeverTheCodesFailure(t *testing.T) {
	w := parallelWorld(t)
	download := stepTable("exit 1", "fetch = true", "optional = true")

	w.configureSteps(download, stepTable("exit 2"))
	w.rerunScript(3, record.DependenciesMissing, "true")

	w.configureSteps(stepTable("exit 2", "optional = true"), download)
	w.rerunScript(3, record.DependenciesMissing, "false")
}

func TestCMakesBuildFromAnotherPathIsNotTheCodesFailure(t *testing.T) {
	needProgram(t, "cmake")
	w := parallelWorld(t)
	w.freshClone("cmake", registryFiles{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(m NONE)\nenable_testing()\n" +
			"add_test(NAME runs COMMAND true)\n",
	})
	w.sh("cmake -S . -B build")
	w.host = confiningHosts[record.Landlock]
	argv := []string{"rerun", "--", "ctest", "--test-dir", "build"}
	w.attempt(0, "", argv...)
}

func TestTheHostsCopyOfAPythonProjectIsNoPass(t *testing.T) {
	needProgram(t, "python3")
	w := parallelWorld(t)
	r := w.newRegistry()
	files := pythonClone(r)
	files["pyproject.toml"] = strings.Replace(files["pyproject.toml"], "'m'", "'pip'", 1)
	files["pyproject.toml"] = strings.Replace(files["pyproject.toml"], "'dep>=1'", "", 1)
	files["src/pip/__init__.py"] = "broken = True\n"
	files["test_m.py"] = "import pip, unittest\nclass T(unittest.TestCase):\n" +
		"    def test_n(self): self.assertFalse(hasattr(pip, 'broken'))\n"
	w.freshClone("unittest", files, "PIP_INDEX_URL="+r.url+"/simple")
	argv := []string{"rerun", "--", "python3", "-m", "unittest"}
	w.followHint(w.attempt(3, record.Incomplete, argv...))
	w.attempt(1, record.TestsFailed, argv...)
}

func TestAFileThatSteersCannotHideAfterwards(t *testing.T) {
	w := parallelWorld(t)
	w.sh("ln -s elsewhere go.sum")
	w.configureSteps("write_tree = true\n", stepTable("rm go.sum; "+inCache+"touch file", "keep = true"))
	assert.Contains(t, w.rerunScript(0, "", "true").Prepared[0].NotKept, "go.sum")
}

func TestNothingIsKeptAfterTheCheckoutsCodeHasRun(t *testing.T) {
	w := parallelWorld(t)
	w.configureSteps(
		stepTable("echo 'golang path:./mine' > .tool-versions"),
		stepTable(inCache+"touch file", "keep = true"),
	)
	assert.Contains(t, w.rerunScript(0, "", "true").Prepared[1].NotKept, "came after")
	assert.Empty(t, w.keptCaches("list"))
}

func TestCargoWritesNoCacheThroughTheCheckoutsLinks(t *testing.T) {
	needProgram(t, "cargo")
	const manifest = "[package]\nname = 'm'\nversion = '0.1.0'\nedition = '2021'\n"
	for link, files := range map[string]registryFiles{
		"target/.rustc_info.json": {"Cargo.toml": manifest, "target/file": ""},
		"top/Cargo.lock": {
			"Cargo.toml":     manifest + "workspace = 'top'\n",
			"top/Cargo.toml": "[workspace]\nmembers = ['..']\n",
		},
	} {
		t.Run(link, func(t *testing.T) {
			w := parallelWorld(t)
			w.needTier(record.Namespaces)
			files["src/lib.rs"] = "#[test] fn n() {}"
			w.freshClone("cargo", files)
			require.NoError(t, os.Symlink(w.home+"/.cargo/registry/planted", w.dir+"/"+link))
			w.attempt(0, "", "rerun", "--", "cargo", "test", "--lib")
			assert.Empty(t, w.sh("find '"+w.fornax+"' -name planted"))
		})
	}
}
