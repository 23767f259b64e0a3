package prepare

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// The bounds of the search for projects: how far below the working directory, and in how many directories.
const (
	maxProjectDepth = 3
	maxProjectDirs  = 500
)

// notProjects are the directories, beside hidden ones, whose manifests are not the checkout's own.
var notProjects = []string{"node_modules", "vendor", "testdata", "venv"}

// Projects adds to Propose the presets that suit a directory below the working one, as in a monorepo. Each is there
// once, because of the nearest file, which is named by its path from the top.
func (t Tree) Projects() []Proposal {
	proposals := t.Propose()
	for _, dir := range t.dirsBelow() {
		for _, found := range (Tree{Files: t.Files, Dir: dir}).proposeByOwnFiles() {
			if !slices.ContainsFunc(proposals, func(p Proposal) bool { return p.Preset == found.Preset }) {
				proposals = append(proposals, found)
			}
		}
	}
	return proposals
}

// proposeByOwnFiles leaves out what a file above decides, as a workspace's lockfile does for its packages.
func (t Tree) proposeByOwnFiles() []Proposal {
	isOwn := func(m marker) bool { return t.has(filepath.Join(t.Dir, m.file)) }
	var proposals []Proposal
	for _, row := range markers {
		if !slices.ContainsFunc(row, isOwn) {
			continue
		}
		if found, ok := t.firstMarker(row); ok && isOwn(found) {
			proposals = append(proposals, Proposal{Preset: found.preset, Because: filepath.Join(t.Dir, found.file)})
		}
	}
	return proposals
}

// dirsBelow lists the directories to search, nearest first. It follows no link, and enters no other repository.
func (t Tree) dirsBelow() []string {
	var dirs []string
	parents := []string{filepath.Clean(t.Dir)}
	for range maxProjectDepth {
		start := len(dirs)
		for _, parent := range parents {
			entries, _ := fs.ReadDir(t.Files, parent) // one that cannot be listed shows no project
			for _, entry := range entries {
				name := entry.Name()
				if !entry.IsDir() || strings.HasPrefix(name, ".") || slices.Contains(notProjects, name) {
					continue
				}
				dir := filepath.Join(parent, name)
				if t.has(filepath.Join(dir, ".git")) {
					continue
				}
				dirs = append(dirs, dir)
				if len(dirs) == maxProjectDirs {
					return dirs
				}
			}
		}
		parents = dirs[start:]
	}
	return dirs
}
