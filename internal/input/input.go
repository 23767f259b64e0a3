// Package input reads files that someone else wrote, within a limit and without blocking.
package input

import (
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

// An Opener is os.OpenFile, or the OpenFile of an os.Root for a name that must stay inside it.
type Opener func(name string, flag int, perm fs.FileMode) (*os.File, error)

// ErrNotRegular is returned for a directory, FIFO, socket or device.
var ErrNotRegular = errors.New("not a regular file")

// Open opens a regular file. It never waits on a FIFO.
func Open(open Opener, name string) (*os.File, fs.FileInfo, error) {
	f, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: name, Err: ErrNotRegular}
	}
	if err != nil {
		f.Close()
		return nil, nil, err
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

// Bytes reads all of r, or fails once it passes limit bytes.
func Bytes(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, fmt.Errorf("larger than the limit of %s", Size(limit))
	}
	return data, err
}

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
