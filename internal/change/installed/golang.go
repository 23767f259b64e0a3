package installed

import (
	"io/fs"
	"path"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// A goVendor is the vendor directory of the module in dir.
type goVendor struct {
	index
	dir string
}

var (
	vendoredModule = lazy.Regexp(`(?m)^# (\S+) (v\S+)`)
	goRequire      = lazy.Regexp(`(?m)^\s*require\s*(?:\((?s:.*?)(?:^\s*\)|\z)|.*)`)
	goModule       = lazy.Regexp(`(?m)^\s*(?:require\s+)?"?([\w.~-][\w.~/-]*)"?[ \t]+(v\d\S*)`)
)

func openGoVendor(worktree fs.FS, dir string) (directory, error) {
	text, err := read(worktree, path.Join(dir, "modules.txt"))
	if err != nil || strings.HasPrefix(text, "## workspace") { // there, another module may raise a version
		return nil, err
	}
	vendor := goVendor{index{}, path.Dir(dir)}
	for _, module := range vendoredModule().FindAllStringSubmatch(text, -1) {
		vendor.add(module[1], module[2])
	}
	return vendor, nil
}

func (v goVendor) manifest(tree fs.FS) (manifest, error) {
	file := path.Join(v.dir, "go.mod")
	text, err := read(tree, file)
	required := map[string]string{}
	for _, directive := range goRequire().FindAllString(text, -1) {
		for _, module := range goModule().FindAllStringSubmatch(directive, -1) {
			required[module[1]] = module[2]
		}
	}
	return manifest{requirements: requirements(file, required, false)}, err
}

func (goVendor) admits(versions, version string) bool { return versions == version }
