package sandbox

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// AsKnownWriter puts the checkout's own path in a stream, wherever that has the path of its private copy.
// Close writes what was held back, and leaves out open.
func (d Dirs) AsKnownWriter(checkout string, out io.Writer) io.WriteCloser {
	from, to := d.renaming(checkout)
	return &renamer{from: []byte(from), to: []byte(to), out: out}
}

// renaming leaves out the checkout's name, which both paths end in and which a runner may have escaped.
func (d Dirs) renaming(checkout string) (from, to string) {
	return filepath.Dir(d.copyPath(checkout)) + "/", strings.TrimSuffix(filepath.Dir(checkout), "/") + "/"
}

type renamer struct {
	from, to []byte
	out      io.Writer
	// held is the end of the input so far, which may be the start of from.
	held []byte
}

func (r *renamer) Write(chunk []byte) (int, error) {
	text := chunk
	if len(r.held) > 0 {
		text = slices.Concat(r.held, chunk)
	}
	for {
		before, after, found := bytes.Cut(text, r.from)
		if !found {
			break
		}
		if _, err := r.out.Write(before); err != nil {
			return 0, err
		}
		if _, err := r.out.Write(r.to); err != nil {
			return 0, err
		}
		text = after
	}
	settled := max(0, len(text)-len(r.from)+1)
	for !bytes.HasPrefix(r.from, text[settled:]) {
		settled++
	}
	r.held = bytes.Clone(text[settled:])
	if _, err := r.out.Write(text[:settled]); err != nil {
		return 0, err
	}
	return len(chunk), nil
}

func (r *renamer) Close() error {
	_, err := r.out.Write(r.held)
	r.held = nil
	return err
}
