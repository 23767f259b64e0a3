package roles

import (
	"errors"
	"io/fs"
	"iter"
	"path"
	"slices"
	"syscall"

	"fornax-acquire-exec/internal/input"
)

// The limits of what is read from one tree.
const (
	maxFile = 4 << 20
	maxRead = 64 << 20
)

var errUnreadable = errors.New("not a regular file within the limits")

// A tree reads untrusted files within the limits.
type tree struct {
	files  fs.FS
	left   int64
	exists map[string]bool
}

type treeFile struct {
	tree *tree
	name string
}

func newTree(files fs.FS) *tree {
	return &tree{files: files, left: maxRead, exists: map[string]bool{}}
}

func (t *tree) has(name string) bool {
	found, known := t.exists[name]
	if !known {
		_, err := fs.Lstat(t.files, name)
		found = err == nil
		t.exists[name] = found
	}
	return found
}

func (t *tree) hasAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return t.has(path.Join(dir, name)) })
}

// text is empty for a file that is absent or cannot be read.
func (t *tree) text(name string) string {
	data, _ := t.read(name)
	return string(decoded(data))
}

// decoded is a file's text in UTF-8 without a byte-order mark, or its bytes if it is in a legacy encoding.
func decoded(data []byte) []byte {
	if text, err := input.Text(data); err == nil {
		return text
	}
	return data
}

// parents yields the directories above a path, from the nearest to ".".
func parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(name); dir != name && yield(dir); dir = path.Dir(dir) {
			name = dir
		}
	}
}

// read returns nil for a file that is absent. It follows no link at the end of the path.
func (t *tree) read(name string) ([]byte, error) {
	info, err := fs.Lstat(t.files, name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > min(maxFile, t.left) {
		return nil, errUnreadable
	}
	t.left -= info.Size()
	file, err := t.files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := input.Bytes(file, maxFile)
	return append([]byte{}, data...), err
}
