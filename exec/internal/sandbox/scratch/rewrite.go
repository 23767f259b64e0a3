package scratch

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
	from, to := d.replacement(checkout)
	return &replacer{from: []byte(from), to: []byte(to), out: out}
}

// replacement leaves out the checkout's name, which both paths end in and which a runner may have escaped.
func (d Dirs) replacement(checkout string) (from, to string) {
	return filepath.Dir(d.CopyPath(checkout)) + "/", strings.TrimSuffix(filepath.Dir(checkout), "/") + "/"
}

type replacer struct {
	from, to []byte
	out      io.Writer
	// pending is the end of the input so far, which may be the start of from.
	pending []byte
}

func (r *replacer) Write(chunk []byte) (int, error) {
	text := chunk
	if len(r.pending) > 0 {
		text = slices.Concat(r.pending, chunk)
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
	r.pending = bytes.Clone(text[settled:])
	if _, err := r.out.Write(text[:settled]); err != nil {
		return 0, err
	}
	return len(chunk), nil
}

func (r *replacer) Close() error {
	_, err := r.out.Write(r.pending)
	r.pending = nil
	return err
}
