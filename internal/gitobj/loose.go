package gitobj

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"fornax-acquire-exec/internal/input"
)

// maxLooseHeader has room for the longest kind and size.
const maxLooseHeader = 32

var errBadHeader = errors.New("its header is damaged")

// A looseContent is the rest of a loose object's file, after the header.
type looseContent struct {
	*inflater
	file *os.File
}

func (c looseContent) Close() error {
	_ = c.inflater.Close() // it cannot fail
	return c.file.Close()
}

func (s *Store) openLoose(hash Hash) (object, error) {
	name := hash.String()
	for _, root := range s.dirs {
		file, _, err := input.Open(root.OpenFile, name[:2]+"/"+name[2:])
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err != nil {
			return object{}, err
		}
		stream, err := inflate(file)
		if err != nil {
			file.Close()
			return object{}, err
		}
		content := looseContent{inflater: stream, file: file}
		kind, size, err := readLooseHeader(content)
		if err != nil {
			_ = content.Close() // it was only read
			return object{}, err
		}
		return object{kind: kind, size: size, content: content}, nil
	}
	return object{}, ErrMissing
}

// readLooseHeader reads "blob 12\x00".
func readLooseHeader(r io.ByteReader) (Kind, int64, error) {
	var header []byte
	for len(header) < maxLooseHeader {
		next, err := r.ReadByte()
		if err != nil {
			return 0, 0, err
		}
		if next != 0 {
			header = append(header, next)
			continue
		}
		name, digits, _ := strings.Cut(string(header), " ")
		kind, kindErr := plumbing.ParseObjectType(name)
		size, sizeErr := strconv.ParseUint(digits, 10, 60)
		if kindErr != nil || sizeErr != nil {
			break
		}
		return kind, int64(size), nil
	}
	return 0, 0, errBadHeader
}
