package committree

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/git"
)

// Files is a read-only view of the listing, as git.Repository.Files is of a commit. It has the submodules' files too.
func (l *Listing) Files() fs.FS { return git.NewFS(listingSource{l}) }

type listingSource struct{ *Listing }

func (l listingSource) Entries(dir string) ([]git.Entry, error) {
	prefix := strings.TrimPrefix(dir+"/", "./")
	var entries []git.Entry
	add := func(path string, mode git.Mode) {
		if name, below := strings.CutPrefix(path, prefix); below && !strings.Contains(name, "/") {
			entries = append(entries, git.Entry{Name: name, Mode: mode})
		}
	}
	for _, path := range l.dirs {
		add(path, git.ModeTree)
	}
	for _, f := range l.files {
		add(f.path, f.mode)
	}
	return entries, nil
}

func (l listingSource) Size(path string, _ git.Entry) (int64, error) {
	f := l.fileAt(path)
	if f.module == nil {
		return int64(len(f.content)), nil
	}
	if f.pointer == nil {
		return f.size, nil
	}
	pointer, err := l.Content(path, git.Entry{})
	return int64(len(pointer)), err
}

func (l listingSource) Content(path string, _ git.Entry) ([]byte, error) {
	// The read ends with the repository's own context.
	return l.fileAt(path).blob(context.Background(), git.MaxInMemory)
}

// fileAt returns a file that Entries has named.
func (l listingSource) fileAt(path string) file {
	i, _ := slices.BinarySearchFunc(l.files, file{path: path}, byPath)
	return l.files[i]
}
