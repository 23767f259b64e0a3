package home

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A file is written as a draft and then given its name. Whoever has a draft holds a lock on its
// directory, so a draft in an unlocked directory is that of a process that was killed.
const draftPrefix = ".new-"

// Create makes a file with mode 0600 that appears whole or not at all. If the file exists, it is
// left alone and the error is fs.ErrExist.
func Create(path string, data []byte) error {
	return CreateWith(path, func(f *os.File) error {
		_, err := f.Write(data)
		return err
	})
}

// CreateWith is Create for content that fill writes. While fill runs, path does not exist and no
// other process is creating it.
func CreateWith(path string, fill func(*os.File) error) error {
	dir, err := Lock(filepath.Dir(path), Exclusive)
	if err != nil {
		return err
	}
	defer dir.Close()
	removeAll(drafts(dir.Name()))
	if _, err := os.Lstat(path); err == nil {
		return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
	}

	draft, err := os.CreateTemp(dir.Name(), draftPrefix+"*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := fill(draft); err != nil {
		return err
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil {
		return err
	}
	return dir.Sync()
}

// sweep removes the drafts of killed processes. It never waits: what it leaves, the next one takes.
func sweep(path string) {
	if len(drafts(path)) == 0 {
		return
	}
	dir, err := Lock(path, TryExclusive)
	if err != nil {
		return
	}
	defer dir.Close()
	removeAll(drafts(path))
}

// drafts lists the drafts in a directory, with the files that SQLite puts beside one.
func drafts(dir string) []string {
	entries, _ := os.ReadDir(dir) // what cannot be listed is left
	var paths []string
	for _, entry := range entries {
		rest, prefixed := strings.CutPrefix(entry.Name(), draftPrefix)
		number, _, _ := strings.Cut(rest, "-")
		if prefixed && number != "" && strings.Trim(number, "0123456789") == "" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func removeAll(paths []string) {
	for _, path := range paths {
		os.Remove(path)
	}
}
