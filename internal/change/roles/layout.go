package roles

import (
	"path"
	"slices"
	"strings"
)

// isDependencyList reports whether a file at the top of the tests' tree names what they need installed.
func isDependencyList(name string) bool {
	return dependencyFiles.has(path.Base(name)) && slices.Contains(testTrees, path.Base(path.Dir(name)))
}

func (s *sorter) isConventionalTest(name string) bool {
	if testFiles.has(name) {
		return true
	}
	for _, likely := range likelyTestFiles {
		for _, found := range likely.find(name) {
			if !s.isProduct(name, found) {
				return true
			}
		}
	}
	return false
}

// isProduct reports whether a file is the project's own source, though found, a leading part of its path, sounds like
// a test's. The side has no say in that, but for a file that the base lacks.
func (s *sorter) isProduct(name, found string) bool {
	if !productTrees.has(found) && !s.isAmongSourcesOnly(found) && !s.hasOwnTests(name, found) {
		return false
	}
	text, err := s.firstTreeWith(name).read(name)
	return err == nil && len(Declared(name, text)) == 0
}

func (s *sorter) firstTreeWith(name string) *tree {
	if s.base.has(name) {
		return s.base
	}
	return s.side
}

// isAmongSourcesOnly reports whether a path is in a tree of sources whose tests are kept beside it, as django/test is.
func (s *sorter) isAmongSourcesOnly(name string) bool {
	for dir := range parents(name) {
		if dir != "." && s.isSourceTree(dir) && s.base.hasAny(path.Dir(dir), testTrees...) {
			return true
		}
	}
	return false
}

func (s *sorter) isSourceTree(dir string) bool {
	return slices.Contains(sourceTrees, path.Base(dir)) || s.base.hasAny(dir, "__init__.py")
}

// hasOwnTests reports whether the base tests the file, or the directory found. A helper seldom has tests.
func (s *sorter) hasOwnTests(name, found string) bool {
	if slices.Contains(testTrees, path.Base(found)) {
		return false
	}
	dir := path.Dir(name)
	extension := path.Ext(name)
	stem := strings.TrimSuffix(path.Base(name), extension)
	if s.base.hasAny(dir, stem+"_test"+extension, stem+".test"+extension, stem+".spec"+extension) {
		return true
	}
	if found == name || !slices.Contains(sourceExtensions, extension) {
		return false
	}
	return s.base.hasAny(found, "tests", "test", "__tests__", path.Base(found)+"_test"+extension)
}

// shadowsTests reports whether a new script would be imported in place of a directory of test files, as mocks.js is
// in place of mocks/index.js.
func (s *sorter) shadowsTests(name string) bool {
	extension := path.Ext(name)
	if !slices.Contains(scriptExtensions, extension) || s.base.has(name) {
		return false
	}
	return slices.ContainsFunc(scriptExtensions, func(other string) bool {
		index := strings.TrimSuffix(name, extension) + "/index" + other
		return s.base.has(index) && s.isConventionalTest(index)
	})
}

// shadowsRunner reports whether a file belongs to a new module that Python would import in place of its runner's.
func (s *sorter) shadowsRunner(name string) bool {
	if !slices.Contains([]string{".py", ".pyc", ".so"}, path.Ext(name)) {
		return false
	}
	for _, dir := range []string{s.Dir, path.Join(s.Dir, "src"), "."} {
		inside, isInside := strings.CutPrefix("./"+name, strings.TrimSuffix("./"+dir, "/.")+"/")
		entry, _, _ := strings.Cut(inside, "/")
		module, _, _ := strings.Cut(entry, ".")
		if !isInside || !matchesAny(runnerModules, module) || s.base.hasAny(dir, module+".py", module+"/__init__.py") {
			continue
		}
		// A directory without an __init__ gives way to an installed module.
		if entry == inside || s.side.hasAny(path.Join(dir, entry), "__init__.py", "__init__.pyc") {
			return true
		}
	}
	return false
}
