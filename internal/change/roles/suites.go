package roles

import (
	"path"
	"slices"
	"strings"
)

// maxSuite bounds the name of a suite that could be a file's.
const maxSuite = 1024

// suiteNames returns the paths that the suites could stand for. Those of modules and classes have no extension.
func suiteNames(change Change) map[string]bool {
	names := map[string]bool{}
	toPath := strings.NewReplacer(".", "/", `\`, "/", "$", "/")
	for _, suite := range change.Suites {
		suite, _, _ = strings.Cut(suite, "::")
		if len(suite) > maxSuite {
			continue
		}
		names[path.Clean(suite)] = true
		names[path.Join(change.Dir, suite)] = true
		// What follows a module or a class is a class inside it.
		module := toPath.Replace(suite)
		names[module] = true
		for outer := range parents(module) {
			names[outer] = true
		}
		if strings.Contains(suite, `\`) {
			names[path.Base(module)] = true // PHP's namespaces need not be directories
		}
	}
	return names
}

// moduleExtensions are those of languages whose runners name a module or a class, and not its file.
var moduleExtensions = []string{".py", ".java", ".kt", ".groovy", ".scala", ".php"}

// isSuite reports whether the runner found tests in a file that is not code with tests inside.
func (s *sorter) isSuite(name string) bool {
	extension := path.Ext(name)
	isNamed := s.suites[name] && extension != ""
	if slices.Contains(moduleExtensions, extension) {
		isNamed = isNamed || s.isSuiteModule(strings.TrimSuffix(name, extension))
	}
	if !isNamed || extension == ".rs" {
		return false
	}
	data, err := s.firstTreeWith(name).read(name)
	if err != nil {
		return true
	}
	text := string(decoded(data))
	if extension == ".py" {
		// Doctests and linters make a suite of any module.
		return strings.Contains(text, "TestCase") || len(Declared(name, []byte(text))) > 0 ||
			strings.Contains(text, "assert") && !strings.Contains(text, ">>>")
	}
	return !strings.Contains(text, inSourceTests)
}

// isSuiteModule tries each end of a path, since a module's name starts at a directory that we do not know.
func (s *sorter) isSuiteModule(stem string) bool {
	for more := true; more; _, stem, more = strings.Cut(stem, "/") {
		if s.suites[stem] {
			return true
		}
	}
	return false
}
