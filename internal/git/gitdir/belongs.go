package gitdir

import (
	"encoding/binary"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
)

// So much of a repository's config and index is searched, for so many of a worktree's first files.
const (
	maxSearched   = 4 << 20
	maxStamps     = 10_000
	maxStampDepth = 3
)

// BelongsTo reports whether a repository outside a worktree says that the worktree is its own. A .git can name any
// repository, so only this shows that a run may see it.
func (r Repo) BelongsTo(worktree string) bool {
	head := fspath.LookAt(filepath.Join(r.Common, "HEAD"))
	isRepository := head.Found && !head.Mode.IsDir()
	switch {
	case !isRepository, fspath.Within(r.Dir, worktree):
		return false
	case r.Dir != r.Common:
		return r.Linked(worktree)
	}
	// The index of an ordinary clone describes the directory around it, and so each part of that too.
	isSeparate := filepath.Base(r.Dir) != ".git"
	return r.configNames(worktree) || isSeparate && r.indexDescribes(worktree)
}

// OwnObjects returns the repository's directory of objects, or "" if a link stands in its place.
func (r Repo) OwnObjects() string {
	objects := filepath.Join(r.Common, "objects")
	if !fspath.LookAt(objects).Mode.IsDir() {
		return ""
	}
	return objects
}

// configNames looks for core.worktree as git writes it for a submodule.
func (r Repo) configNames(worktree string) bool {
	for line := range strings.Lines(string(r.beginning("config"))) {
		value, isSetting := strings.CutPrefix(strings.TrimSpace(line), "worktree = ")
		if isSetting && fspath.Real(fspath.Join(r.Dir, value)) == worktree {
			return true
		}
	}
	return false
}

// A stamp is what an index entry has of a file, and no other file of that file system can have.
type stamp struct{ seconds, nanoseconds, inode uint32 }

// indexDescribes is for --separate-git-dir, which notes no path. The index still has the modification time and the
// inode of each file that git checked out.
func (r Repo) indexDescribes(worktree string) bool {
	stamps := stampsIn(worktree)
	// In each version of the format these fields are in a row: mtime's seconds and nanoseconds, dev, ino and mode.
	// The mode shows that we are at that row. A worktree could set its times to match other, guessable bytes.
	for rest := r.beginning("index"); len(rest) >= 20; rest = rest[1:] {
		word := binary.BigEndian.Uint32
		mode := word(rest[16:])
		isFile := mode == 0o100644 || mode == 0o100755
		if isFile && stamps[stamp{seconds: word(rest), nanoseconds: word(rest[4:]), inode: word(rest[12:])}] {
			return true
		}
	}
	return false
}

// stampsIn follows no symlink and takes no hard link, by which a worktree could pass off another's file.
func stampsIn(worktree string) map[stamp]bool {
	stamps := map[stamp]bool{}
	// What cannot be read proves nothing.
	_ = filepath.WalkDir(worktree, func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil, len(stamps) == maxStamps:
			return fs.SkipAll
		case entry.IsDir() && strings.Count(path[len(worktree):], "/") >= maxStampDepth:
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			stat := info.Sys().(*syscall.Stat_t)
			modified := info.ModTime()
			stamps[stamp{uint32(modified.Unix()), uint32(modified.Nanosecond()), uint32(stat.Ino)}] = stat.Nlink == 1
		}
		return nil
	})
	return stamps
}

// beginning is empty for a file that cannot be read.
func (r Repo) beginning(name string) []byte {
	file, _, err := input.Open(input.Inside(r.Dir), name)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxSearched))
	return text
}
