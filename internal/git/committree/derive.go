package committree

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/gitrules"
)

// A Change is a file that two listings would not write alike.
type Change struct {
	Path           string
	Added, Deleted bool
}

// Changes returns what differs between two listings, sorted by path.
func Changes(from, to *Listing) []Change {
	var changes []Change
	before, after := from.files, to.files
	for len(before) > 0 || len(after) > 0 {
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].path < after[0].path:
			changes = append(changes, Change{Path: before[0].path, Deleted: true})
			before = before[1:]
		case len(before) == 0 || after[0].path < before[0].path:
			changes = append(changes, Change{Path: after[0].path, Added: true})
			after = after[1:]
		default:
			if !before[0].alike(after[0]) {
				changes = append(changes, Change{Path: after[0].path})
			}
			before = before[1:]
			after = after[1:]
		}
	}
	return changes
}

// SameFiles reports whether two listings would be written alike.
func (l *Listing) SameFiles(other *Listing) bool { return len(Changes(l, other)) == 0 }

// Taking returns l with from's version of each path, or without the path if from has no file there.
// What is taken replaces any file or directory that is in its way.
func (l *Listing) Taking(from *Listing, paths []string) *Listing {
	edits := make(map[string]file, len(paths))
	for _, name := range paths {
		edits[name] = from.fileAt(name)
	}
	return l.edited(edits)
}

// WithContents returns l with those regular files replaced or added. A nil content deletes the file.
// Contents are in the form that Files gives, and the caller must not change them afterwards.
func (l *Listing) WithContents(contents map[string][]byte) *Listing {
	edits := make(map[string]file, len(contents))
	for name, content := range contents {
		if content == nil {
			edits[name] = file{}
			continue
		}
		edits[name] = l.regularFileAt(name).holding(content)
	}
	return l.edited(edits)
}

// regularFileAt returns the regular file at a path, or else a new one, with the attributes of that path.
func (l *Listing) regularFileAt(name string) file {
	if f := l.fileAt(name); f.mode.IsFile() {
		return f
	}
	for dir := parentOf(name); ; dir = parentOf(dir) {
		if rules, known := l.rules[dir]; known {
			conversion := rules.attributes.Conversion(rules.module.within(name))
			return file{path: name, version: version{mode: git.ModeFile, conversion: conversion}, module: rules.module}
		}
	}
}

// holding returns the file with another blob, which is kept in memory unless it is the one that f has.
func (f file) holding(blob []byte) file {
	hash := f.module.commit.Hash.Format().HashOf(git.KindBlob, blob)
	if hash == f.hash {
		return f
	}
	f.hash = hash
	f.content = blob
	if blob == nil {
		f.content = []byte{}
	}
	f.size = int64(len(blob))
	f.pointer = nil
	if !f.conversion.LFS {
		return f
	}
	if pointer, isPointer := gitrules.ParsePointer(blob); isPointer && !pointer.Extended {
		f.pointer = &pointer
		f.size = pointer.Size
	}
	return f
}

// edited returns l with the file that edits has for each path. A zero file deletes.
func (l *Listing) edited(edits map[string]file) *Listing {
	var put []file
	displaced := map[string]bool{}
	for name, f := range edits {
		displaced[name] = true
		if f.mode == 0 {
			continue
		}
		put = append(put, f)
		addParents(displaced, name)
		for _, inside := range l.filesUnder(name) {
			displaced[inside.path] = true
		}
	}
	slices.SortFunc(put, byPath)

	next := *l
	next.committed = l.original()
	next.files = make([]file, 0, len(l.files)+len(put))
	for _, f := range l.files {
		for len(put) > 0 && put[0].path < f.path {
			next.files = append(next.files, put[0])
			put = put[1:]
		}
		if !displaced[f.path] {
			next.files = append(next.files, f)
		}
	}
	next.files = append(next.files, put...)
	next.dirs = next.neededDirs(l)
	isGone := func(m *module) bool { return m.top != "" && !next.hasDir(m.top) }
	next.modules = slices.DeleteFunc(slices.Clone(l.modules), isGone)
	next.bytes = 0
	for _, f := range next.files {
		next.bytes += f.size
	}
	return &next
}

// neededDirs returns the directories of l's files, and those that were empty before, such as an empty submodule's.
func (l *Listing) neededDirs(before *Listing) []string {
	dirs := map[string]bool{}
	for _, f := range l.files {
		if !dirs[parentOf(f.path)] {
			addParents(dirs, f.path)
		}
	}
	for _, dir := range before.dirs {
		if !dirs[dir] && len(before.filesUnder(dir)) == 0 && !l.hasFileAtOrAbove(dir) {
			dirs[dir] = true
			addParents(dirs, dir)
		}
	}
	return slices.Sorted(maps.Keys(dirs))
}

// checkEdits holds a listing that was made from another to the names and the limits of a commit.
func (l *Listing) checkEdits() error {
	if l.committed == nil {
		return nil
	}
	if l.bytes > maxBytes {
		return errTooManyBytes
	}
	var count pathCount
	for _, dir := range l.dirs {
		if err := count.admit(dir); err != nil {
			return err
		}
	}
	for _, f := range l.files {
		if err := count.admit(f.path); err != nil {
			return err
		}
		if f.content != nil && !git.SafePath(f.path) {
			return fmt.Errorf("it has the unsafe path %.80q", f.path)
		}
	}
	return nil
}

// filesUnder returns the files in a directory, at any depth.
func (l *Listing) filesUnder(dir string) []file {
	first, _ := slices.BinarySearchFunc(l.files, file{path: dir + "/"}, byPath)
	end, _ := slices.BinarySearchFunc(l.files, file{path: dir + string('/'+1)}, byPath)
	return l.files[first:end]
}

func (l *Listing) hasDir(name string) bool {
	_, found := slices.BinarySearch(l.dirs, name)
	return found
}

func addParents(dirs map[string]bool, name string) {
	for dir := parentOf(name); dir != ""; dir = parentOf(dir) {
		dirs[dir] = true
	}
}

// parentOf is "" for what lies at the top.
func parentOf(name string) string {
	dir, _ := path.Split(name)
	return strings.TrimSuffix(dir, "/")
}
