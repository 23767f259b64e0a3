package git

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"time"
)

const maxLinks = 40

// A Source is a tree of files. Its paths are clean, lead through no link, and have "." for the top.
type Source interface {
	Entries(dir string) ([]Entry, error)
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

func (c commitSource) Entries(dir string) ([]Entry, error) {
	if dir == "." {
		return c.repo.Tree(c.repo.ctx, c.top)
	}
	parent, err := c.Entries(path.Dir(dir))
	if err != nil {
		return nil, err
	}
	return c.repo.Subtree(c.repo.ctx, parent, path.Base(dir))
}

func (c commitSource) Size(_ string, entry Entry) (int64, error) {
	sizes, err := c.repo.Sizes(c.repo.ctx, KindBlob, entry.Hash)
	return sizes[0], err
}

func (c commitSource) Content(_ string, entry Entry) ([]byte, error) {
	return c.repo.Read(c.repo.ctx, KindBlob, entry.Hash, MaxInMemory)
}

// NewFS shows a source as a file system. A link is followed if it stays inside, and otherwise leads to nothing.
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
		entries, err := s.source.Entries(at)
		if err != nil {
			return "", Entry{}, err
		}
		found, ok := entryNamed(entries, part)
		if !ok {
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
	return &openFile{node: node{source: s.source, name: path.Base(name), path: at, entry: entry}}, nil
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
	return file.Info()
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

// A node is an fs.DirEntry, and once it has its size an fs.FileInfo.
type node struct {
	source     Source
	name, path string
	entry      Entry
	size       int64
}

func (n node) Name() string      { return n.name }
func (n node) Size() int64       { return n.size }
func (n node) Mode() fs.FileMode { return n.entry.Mode.fileMode() }
func (n node) Type() fs.FileMode { return n.Mode().Type() }
func (n node) IsDir() bool       { return n.Mode().IsDir() }
func (node) ModTime() time.Time  { return time.Time{} }
func (node) Sys() any            { return nil }

func (n node) Info() (fs.FileInfo, error) {
	if n.IsDir() {
		return n, nil
	}
	size, err := n.source.Size(n.path, n.entry)
	n.size = size
	return n, err
}

// An openFile gets its content when it is first read.
type openFile struct {
	node
	content *bytes.Reader
	// listed is the number of entries that ReadDir has returned.
	listed int
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.Info() }
func (*openFile) Close() error                 { return nil }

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

func (f *openFile) ReadDir(count int) ([]fs.DirEntry, error) {
	if !f.IsDir() {
		return nil, syscall.ENOTDIR
	}
	entries, err := f.source.Entries(f.path)
	if err != nil {
		return nil, err
	}
	entries = entries[f.listed:]
	if count > 0 && len(entries) == 0 {
		return nil, io.EOF
	}
	if count > 0 {
		entries = entries[:min(count, len(entries))]
	}
	f.listed += len(entries)
	nodes := make([]fs.DirEntry, len(entries))
	for i, entry := range entries {
		nodes[i] = node{source: f.source, name: entry.Name, path: path.Join(f.path, entry.Name), entry: entry}
	}
	return nodes, nil
}
