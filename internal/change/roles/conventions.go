package roles

import (
	"path"
	"slices"
	"strings"
)

// A convention knows files by their own name, or by that of a directory above them. Names are patterns for path.Match.
type convention struct {
	files, dirs []string
}

func (c convention) has(name string) bool {
	return c.find(name) != ""
}

// find returns the shortest leading part of a path that the convention knows, or "".
func (c convention) find(name string) string {
	end := 0
	for part := range strings.SplitSeq(name, "/") {
		end += len(part)
		patterns := c.dirs
		if end == len(name) {
			patterns = c.files
		}
		if matchesAny(patterns, part) {
			return name[:end]
		}
		end++
	}
	return ""
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

var testFiles = convention{
	files: []string{"*_test.go", "*.test.*", "*.spec.*", "*_spec.rb", "*.bats", "*.snap", "*.golden"},
	dirs:  []string{"testdata", "__tests__", "__mocks__", "__snapshots__", "__fixtures__"},
}

var likelyTestFiles = convention{
	files: []string{"test_*.py", "*_test.py", "tests.py", "test.js", "tests.rs"},
	dirs:  []string{"test", "tests", "spec"},
}

var harnessFiles = convention{
	files: []string{"conftest.py", "pytest.ini", "tox.ini", "jest.config.*", "vitest.config.*", ".mocharc*", "Makefile"},
}
