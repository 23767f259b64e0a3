// Package input reads files that someone else wrote, within a limit and without blocking.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Opener is os.OpenFile, or else one that keeps a name inside a directory, as an os.Root does.
type Opener func(name string, flag int, perm fs.FileMode) (*os.File, error)

// Inside opens only names that do not lead out of dir.
func Inside(dir string) Opener {
	return func(name string, flag int, perm fs.FileMode) (*os.File, error) {
		root, err := os.OpenRoot(dir + "/") // with the slash, a FIFO is refused and not waited on
		if err != nil {
			return nil, err
		}
		defer root.Close()
		return root.OpenFile(name, flag, perm)
	}
}

var errNotRegular = errors.New("not a regular file")

// Open opens a regular file. It never waits on a FIFO.
func Open(open Opener, name string) (*os.File, fs.FileInfo, error) {
	f, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		f.Close()
		return nil, nil, &fs.PathError{Op: "open", Path: name, Err: errNotRegular}
	}
	return f, info, nil
}

// File returns the bytes of a regular file of at most limit bytes.
func File(open Opener, name string, limit int64) ([]byte, error) {
	f, _, err := Open(open, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Bytes(f, limit)
}

// Stream opens a file that the operator named: "-" is stdin, and a pipe will do.
func Stream(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	return os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
}

// StreamText returns the text of a file that the operator named.
func StreamText(name string, limit int64) ([]byte, error) {
	f, err := Stream(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := Bytes(f, limit)
	if err != nil {
		return nil, err
	}
	return Text(data)
}

// Bytes reads all of r, or fails once it passes limit bytes. A file that is too large is not read at
// all, and refusing a stream takes no more memory than the limit.
func Bytes(r io.Reader, limit int64) ([]byte, error) {
	const pieceSize = 1 << 20
	expected := remaining(r)
	if expected > limit {
		return nil, tooLarge(limit)
	}
	var pieces [][]byte
	var total int64
	// A file fits the first piece, with a byte to spare by which its end shows.
	for size := max(expected+1, 4<<10); ; size = min(2*size, pieceSize) {
		piece := make([]byte, min(size, limit+1-total))
		n, err := fill(piece, r)
		pieces = append(pieces, piece[:n])
		total += int64(n)
		switch {
		case total > limit:
			return nil, tooLarge(limit)
		case err == io.EOF: //nolint:errorlint // a Reader ends with exactly this
			return join(pieces), nil
		case err != nil:
			return nil, err
		}
	}
}

// join does not copy a lone piece.
func join(pieces [][]byte) []byte {
	if len(pieces) == 1 {
		return pieces[0]
	}
	return bytes.Join(pieces, nil)
}

// fill is io.ReadFull that leaves the reader's errors as they are, so that an end can be told from a
// cut.
func fill(buf []byte, r io.Reader) (n int, err error) {
	for n < len(buf) && err == nil {
		var read int
		read, err = r.Read(buf[n:])
		n += read
	}
	return n, err
}

// remaining is the number of bytes that are left in a regular file, and 0 for any other reader.
func remaining(r io.Reader) int64 {
	f, isFile := r.(*os.File)
	if !isFile {
		return 0
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	offset, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0
	}
	return info.Size() - offset
}

// Line reads a line of at most limit bytes, its end included, in time that is linear in its length.
// After the last line the error is io.EOF.
func Line(r *bufio.Reader, limit int64) ([]byte, error) {
	var pieces [][]byte
	var total int64
	for {
		piece, err := r.ReadSlice('\n')
		total += int64(len(piece))
		switch {
		case total > limit:
			return nil, fmt.Errorf("a line is %w", tooLarge(limit))
		case errors.Is(err, bufio.ErrBufferFull):
			pieces = append(pieces, bytes.Clone(piece))
		case err == nil, errors.Is(err, io.EOF) && total > 0:
			return bytes.Join(append(pieces, piece), nil), nil
		default:
			return nil, err
		}
	}
}

func tooLarge(limit int64) error { return fmt.Errorf("larger than the limit of %s", Size(limit)) }

// Size spells a limit for people.
func Size(n int64) string {
	if n >= 1<<20 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d KiB", n>>10)
}

// Decoder turns UTF-8, or UTF-16 with a byte-order mark, into UTF-8 without one.
func Decoder() transform.Transformer {
	return unicode.BOMOverride(transform.Nop)
}

// Text applies Decoder and refuses what is then not UTF-8.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(transform.Chain(Decoder(), encoding.UTF8Validator), data)
	if err != nil {
		return nil, errors.New("not UTF-8 or UTF-16 text: save it as UTF-8")
	}
	return text, nil
}
