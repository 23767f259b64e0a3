package subject

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/git"
)

// Stamps remember a working tree as it was just before its files were compared, so that a later edit shows, even one
// that is undone again. They cover all that the commit does not ignore.
type Stamps struct {
	dirs []stampedDir
}

type stampedDir struct {
	location
	stamp stamp
	// entries are sorted by name. Only a file that is not ignored has a stamp here.
	entries []stampedEntry
}

type stampedEntry struct {
	name  string
	stamp stamp
}

// A stamp changes when its file does. No program can set the time of a change back.
type stamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

// stampOf is zero for what cannot be seen.
func stampOf(file string) stamp {
	var stat unix.Stat_t
	if err := unix.Lstat(file, &stat); err != nil {
		return stamp{}
	}
	return stamp{inode: stat.Ino, size: stat.Size, changed: stat.Ctim}
}

// readDir stamps a directory before it is read, and its files before they are.
func (s *Stamps) readDir(dir location, committed []git.Entry) ([]fs.DirEntry, error) {
	stamped := stampedDir{location: dir, stamp: stampOf(dir.onDisk())}
	present, err := os.ReadDir(dir.onDisk())
	if err != nil {
		return nil, err
	}
	known, _ := matchUp(present, committed)
	for i, found := range present {
		entry := stampedEntry{name: found.Name()}
		at := dir.child(entry.name)
		isTracked := known[i].Name != ""
		if !found.IsDir() && (isTracked || !at.isNoCode(false)) {
			entry.stamp = stampOf(at.onDisk())
		}
		stamped.entries = append(stamped.entries, entry)
	}
	s.dirs = append(s.dirs, stamped)
	return present, nil
}

// isNoCode reports whether an untracked path leaves the tree clean.
func (l location) isNoCode(isDir bool) bool {
	isCache := isDir && toolCaches[path.Base(l.path)] != ""
	return l.path == ".git" || l.ignored || l.ignores.Match(l.path, isDir) || isCache || IsLeftover(l.repo.top, l.path)
}

// An Edit is how a working tree differs from its Stamps.
type Edit struct {
	// How names a path, and says what became of it. It is empty if nothing has changed.
	How string
	// OnlyIgnored is set if all that is seen is that ignored files came or went. Others may have done so unseen.
	OnlyIgnored bool
}

// Edit returns the first edit since the stamps were taken, outside the directories that isExempt picks.
func (s *Stamps) Edit(isExempt func(dir string) bool) Edit {
	var found Edit
	for _, dir := range s.dirs {
		if isExempt(path.Clean(dir.onDisk())) {
			continue
		}
		edit := dir.edit()
		if edit.How != "" && !edit.OnlyIgnored {
			return edit
		}
		if found.How == "" {
			found = edit
		}
	}
	return found
}

func (d stampedDir) edit() Edit {
	for _, entry := range d.entries {
		at := d.child(entry.name)
		if entry.stamp != (stamp{}) && entry.stamp != stampOf(at.onDisk()) {
			return Edit{How: at.shown() + " was changed"}
		}
	}
	if stampOf(d.onDisk()) == d.stamp {
		return Edit{}
	}
	present, _ := os.ReadDir(d.onDisk()) // if it cannot be read, nothing explains the change
	remaining := 0
	var added string
	for _, found := range present {
		at := d.child(found.Name())
		_, wasThere := slices.BinarySearchFunc(d.entries, found.Name(), func(entry stampedEntry, name string) int {
			return strings.Compare(entry.name, name)
		})
		switch {
		case wasThere:
			remaining++
		case !at.isNoCode(found.IsDir()):
			return Edit{How: at.shown() + " was added"}
		default:
			added = at.shown()
		}
	}
	switch {
	case added != "":
		return Edit{How: added + " was added", OnlyIgnored: true}
	case remaining < len(d.entries): // a file of code would have lost its stamp, and so would a directory
		return Edit{How: "an ignored file in ./" + d.shown() + " was removed", OnlyIgnored: true}
	}
	return Edit{How: "a file came and went in ./" + d.shown()}
}
