package roles

import (
	"errors"
	"io/fs"

	"fornax-acquire-exec/internal/input"
)

// The limits of what is read from one tree.
const (
	maxFile = 4 << 20
	maxRead = 256 << 20
)

var errUnreadable = errors.New("not a regular file within the limits")

// A tree reads untrusted files within the limits.
type tree struct {
	files fs.FS
	left  int64
}

func newTree(files fs.FS) *tree { return &tree{files: files, left: maxRead} }

func (t *tree) has(name string) bool {
	_, err := fs.Lstat(t.files, name)
	return err == nil
}

// read returns nil for a file that is absent. It follows no link at the end of the path.
func (t *tree) read(name string) ([]byte, error) {
	info, err := fs.Lstat(t.files, name)
	if err != nil {
		return nil, nil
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
