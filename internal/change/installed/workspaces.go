package installed

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// maxWorkspaces is the most patterns of workspaces, and the most workspaces, of one package.json.
const maxWorkspaces = 2000

// OfWorkspaces lists the node_modules of the workspaces that were installed together with a carried node_modules.
// Check covers them as a part of that one, and reports a manifest that cannot be read.
func OfWorkspaces(worktree fs.FS, carried []string) []string {
	var dirs []string
	for _, top := range carried {
		if path.Base(top) != "node_modules" {
			continue
		}
		files, _ := nodeModules{worktree, path.Dir(top)}.manifestFiles(worktree)
		for _, file := range files {
			if dir := path.Join(path.Dir(file), "node_modules"); dir != top && exists(worktree, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// manifestFiles has the workspaces too, which are installed together with the top.
func (n nodeModules) manifestFiles(tree fs.FS) ([]string, error) {
	files := []string{path.Join(n.dir, "package.json")}
	patterns, err := n.workspacePatterns(tree)
	if err != nil {
		return nil, err
	}
	var excluded []string
	for _, pattern := range patterns {
		pattern, isExcluded := strings.CutPrefix(strings.ReplaceAll(pattern, "**", "*"), "!")
		var found []string
		if strings.Count(pattern, "*")+strings.Count(pattern, "?")+strings.Count(pattern, "[") <= 2 {
			found, _ = fs.Glob(n.worktree, path.Join(n.dir, pattern, "package.json")) // a bad pattern names none
		}
		if isExcluded {
			excluded = append(excluded, found...)
		} else {
			files = append(files, found...)
		}
		if max(len(patterns), len(files), len(excluded)) > maxWorkspaces {
			return nil, fmt.Errorf("%s has more than %d workspaces", files[0], maxWorkspaces)
		}
	}
	slices.Sort(files)
	files = slices.Compact(files)
	return slices.DeleteFunc(files, func(file string) bool { return slices.Contains(excluded, file) }), nil
}

var (
	// pnpmPackages matches the value of that key in pnpm-workspace.yaml, as a list of either style.
	pnpmPackages = lazy.Regexp(`(?m)^packages:(.*(?:\n(?:[ \t#-].*|$))*)`)
	yamlComment  = lazy.Regexp(`(?m)(^|\s)#.*`)
	yamlItem     = lazy.Regexp(`[^\s'",\[\]-][^\n'",\[\]]*`)
)

// workspacePatterns has those of package.json, and those of pnpm's own file.
func (n nodeModules) workspacePatterns(tree fs.FS) ([]string, error) {
	var top packageJSON
	if err := decode(tree, path.Join(n.dir, "package.json"), json.Unmarshal, &top); err != nil {
		return nil, err
	}
	var workspaces struct{ Packages []string }
	if json.Unmarshal(top.Workspaces, &workspaces.Packages) != nil {
		_ = json.Unmarshal(top.Workspaces, &workspaces) // any other shape names none
	}
	settings, err := read(tree, path.Join(n.dir, "pnpm-workspace.yaml"))
	if err != nil {
		return nil, err
	}
	patterns := workspaces.Packages
	if list := pnpmPackages().FindStringSubmatch(settings); list != nil {
		for _, item := range yamlItem().FindAllString(yamlComment().ReplaceAllString(list[1], ""), maxWorkspaces+1) {
			patterns = append(patterns, strings.TrimSpace(item))
		}
	}
	return patterns, nil
}
