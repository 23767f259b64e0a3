package tests

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// TestOtherVersions runs again the tests whose result can depend on a tool's version. .ci/needs/versions.sh installs
// each set of versions in a directory of its name.
func TestOtherVersions(t *testing.T) {
	t.Parallel()
	for set, tests := range map[string][]func(*testing.T){
		"newest": {
			TestPytest, TestUnittest, TestPythonBehindMake, TestPythonSaysWhyItFailed,
			TestVitest, TestMocha, TestNodesOwnRunner, TestClosingCountsAreReadWhereNoHookReaches,
			TestRSpec, TestPHPUnit, TestBats, TestCTest,
			TestSkipsHaveReasons, TestAFocusIsNoPass, TestAFailingSetUpOfPHPUnitNamesItsTests,
			TestPackageManagers, TestPnpmAndYarnFromAFreshClone, TestNpmKeepsTheLockfilesPackages,
			TestPnpmGetsTheUsersRegistry, TestAPinnedPnpmIsNoFailure, TestAGitDependencyIsNotFetched,
		},
		"old": {
			TestJest, TestTape, TestNpmKeepsTheLockfilesPackages, TestUvWarnsOfNothingDeprecated,
			TestUvFromAFreshClone,
		},
	} {
		t.Run(set, func(t *testing.T) {
			t.Parallel()
			if _, err := os.Stat(toolsOf(t)); err != nil && !testing.Short() {
				lacking(t, "the "+set+" versions under $FORNAX_TEST_TOOLS")
			}
			for _, test := range tests {
				t.Run(nameOfTest(test), test)
			}
		})
	}
}

func nameOfTest(test func(*testing.T)) string {
	qualified := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
	return qualified[strings.LastIndex(qualified, ".")+1:]
}

// toolsOf is testTools, or under TestOtherVersions the directory of that test's set.
func toolsOf(t *testing.T) string {
	rest, isOther := strings.CutPrefix(t.Name(), "TestOtherVersions/")
	if !isOther {
		return testTools()
	}
	set, _, _ := strings.Cut(rest, "/")
	return filepath.Join(testTools(), set)
}

// useOtherVersions is called for each world. Under TestOtherVersions, it puts the set's programs first on PATH.
func (w *world) useOtherVersions() {
	tools := toolsOf(w.T)
	if tools == testTools() {
		return
	}
	for i, variable := range w.env {
		if path, isPath := strings.CutPrefix(variable, "PATH="); isPath {
			w.env[i] = "PATH=" + tools + "/bin:" + path
		}
	}
}
