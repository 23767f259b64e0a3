package git

import (
	"bytes"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"time"
)

const maxLinks = 40

// A Source is a tree of files. Its paths are clean, lie below the top, and lead through no link.
type Source interface {
	// Entry is zero if there is nothing at the path.
	Entry(path string) (Entry, error)
	Size(path string, entry Entry) (int64, error)
	Content(path string, entry Entry) ([]byte, error)
}

// Files is a read-only view of a commit, which reads only what is asked for. It gives each file as it is stored,
// without conversions, and a submodule as an empty directory.
func (r *Repository) Files(commit Hash) (fs.FS, error) {
	parsed, err := r.Commit(commit)
	if err != nil {
		return nil, err
	}
	return NewFS(commitSource{repo: r, top: parsed.Tree}), nil
}

type commitSource struct {
	repo *Repository
	top  Hash
}

func (c commitSource) Entry(name string) (Entry, error) {
	entry := Entry{Mode: ModeTree, Hash: c.top}
	for part := range strings.SplitSeq(name, "/") {
		if entry.Mode != ModeTree {
			return Entry{}, nil
		}
		entries, err := c.repo.Tree(c.repo.ctx, entry.Hash)
		if err != nil {
			return Entry{}, err
		}
		entry = entryNamed(entries, part)
	}
	return entry, nil
}

func (c commitSource) Size(_ string, entry Entry) (int64, error) {
	sizes, err := c.repo.Sizes(c.repo.ctx, KindBlob, entry.Hash)
	return sizes[0], err
}

func (c commitSource) Content(_ string, entry Entry) ([]byte, error) {
	return c.repo.Read(c.repo.ctx, KindBlob, entry.Hash, MaxInMemory)
}

// NewFS shows a source as a file system. A link is followed if it stays inside, and otherwise leads to nothing.
// A directory cannot be listed.
func NewFS(source Source) fs.ReadLinkFS { return sourceFS{source} }

type sourceFS struct{ source Source }

// find returns the real path of a name, and its entry.
func (s sourceFS) find(name string, followLast bool) (string, Entry, error) {
	if !fs.ValidPath(name) {
		return "", Entry{}, fs.ErrInvalid
	}
	at := "."
	entry := Entry{Mode: ModeTree}
	rest := strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		part := rest[0]
		rest = rest[1:]
		if !entry.Mode.fileMode().IsDir() || next == ".." {
			return "", Entry{}, fs.ErrNotExist
		}
		if part == "" || part == "." || part == ".." {
			at = next
			continue
		}
		found, err := s.source.Entry(next)
		if err != nil {
			return "", Entry{}, err
		}
		if found == (Entry{}) {
			return "", Entry{}, fs.ErrNotExist
		}
		if found.Mode != ModeSymlink || len(rest) == 0 && !followLast {
			at = next
			entry = found
			continue
		}
		links++
		target, err := s.source.Content(next, found)
		switch {
		case err != nil:
			return "", Entry{}, err
		case links > maxLinks:
			return "", Entry{}, syscall.ELOOP
		case len(target) == 0 || len(target) > MaxLinkTarget || target[0] == '/':
			return "", Entry{}, fs.ErrNotExist
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return at, entry, nil
}

func (s sourceFS) open(name string, followLast bool) (*openFile, error) {
	at, entry, err := s.find(name, followLast)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &openFile{source: s.source, name: path.Base(name), path: at, entry: entry}, nil
}

func (s sourceFS) Open(name string) (fs.File, error) {
	file, err := s.open(name, true)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (s sourceFS) Lstat(name string) (fs.FileInfo, error) {
	file, err := s.open(name, false)
	if err != nil {
		return nil, err
	}
	return file.Stat()
}

func (s sourceFS) ReadLink(name string) (string, error) {
	file, err := s.open(name, false)
	if err != nil {
		return "", err
	}
	if file.entry.Mode != ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := s.source.Content(file.path, file.entry)
	return string(target), err
}

// An openFile is its own fs.FileInfo. It gets its size from Stat, and its content when it is first read.
type openFile struct {
	source     Source
	name, path string
	entry      Entry
	size       int64
	content    *bytes.Reader
}

func (f *openFile) Name() string      { return f.name }
func (f *openFile) Size() int64       { return f.size }
func (f *openFile) Mode() fs.FileMode { return f.entry.Mode.fileMode() }
func (f *openFile) IsDir() bool       { return f.Mode().IsDir() }
func (*openFile) ModTime() time.Time  { return time.Time{} }
func (*openFile) Sys() any            { return nil }
func (*openFile) Close() error        { return nil }

func (f *openFile) Stat() (fs.FileInfo, error) {
	if f.IsDir() {
		return f, nil
	}
	size, err := f.source.Size(f.path, f.entry)
	f.size = size
	return f, err
}

func (f *openFile) Read(buffer []byte) (int, error) {
	if f.IsDir() {
		return 0, syscall.EISDIR
	}
	if f.content == nil {
		content, err := f.source.Content(f.path, f.entry)
		if err != nil {
			return 0, err
		}
		f.content = bytes.NewReader(content)
	}
	return f.content.Read(buffer)
}
