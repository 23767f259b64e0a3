package roles

import (
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

var (
	// pluginExtensions are those of files that a runner can load by their bare name.
	pluginExtensions = []string{".py", ".js", ".cjs", ".mjs", ".ts", ".rb"}
	moduleName       = lazy.Regexp(`[\w-]+`)
)

// movePlugins makes harness of each new module that the changed harness mentions, and none of the changed code does.
func (s *sorter) movePlugins(sorting *Sorting) {
	harnessAlone := slices.DeleteFunc(slices.Clone(sorting.Harness), func(name string) bool {
		_, isMixed := sorting.Mixed[name]
		return isMixed
	})
	if len(harnessAlone) == 0 {
		return
	}
	inHarness := s.mentioners(harnessAlone)
	inCode := s.mentioners(sorting.Code)
	sorting.Code = slices.DeleteFunc(sorting.Code, func(name string) bool {
		module := strings.TrimSuffix(path.Base(name), path.Ext(name))
		usedByCode := slices.ContainsFunc(inCode[module], func(user string) bool { return user != name })
		isNewModule := slices.Contains(pluginExtensions, path.Ext(name)) && !s.base.has(name)
		if !isNewModule || usedByCode || inHarness[module] == nil {
			return false
		}
		sorting.Harness = append(sorting.Harness, name)
		return true
	})
	slices.Sort(sorting.Harness)
}

// mentioners has, for each word, up to two of this side's files that hold it.
func (s *sorter) mentioners(names []string) map[string][]string {
	files := map[string][]string{}
	for _, name := range names {
		for _, word := range moduleName().FindAllString(s.side.text(name), -1) {
			if len(files[word]) < 2 && !slices.Contains(files[word], name) {
				files[word] = append(files[word], name)
			}
		}
	}
	return files
}
