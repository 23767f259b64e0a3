package committree

import (
	"context"
	"io/fs"
	"slices"

	"fornax-acquire-exec/internal/git"
)

// Files is a read-only view of the listing, as git.Repository.Files is of a commit. It has the submodules' files too.
func (l *Listing) Files() fs.FS { return git.NewFS(listingSource{l}) }

type listingSource struct{ *Listing }

func (l listingSource) Entry(path string) (git.Entry, error) {
	if l.hasDir(path) {
		return git.Entry{Mode: git.ModeTree}, nil
	}
	return git.Entry{Mode: l.fileAt(path).mode}, nil
}

func (l listingSource) Size(path string, _ git.Entry) (int64, error) {
	f := l.fileAt(path)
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

// fileAt returns a zero file if there is none at the path.
func (l *Listing) fileAt(path string) file {
	i, found := slices.BinarySearchFunc(l.files, file{path: path}, byPath)
	if !found {
		return file{}
	}
	return l.files[i]
}
