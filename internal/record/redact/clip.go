package redact

import (
	"fmt"
	"slices"
)

// A Clip keeps the start and the end of a stream in constant memory. It keeps a margin beyond each
// cut, so that only the part that stays is ever scanned and a secret across a cut is still seen.
type Clip struct {
	redactor   *Redactor
	head, tail int
	total      int64
	first      []byte // the first head+reach bytes
	ring       []byte // of the bytes after those, the last tail+reach
	oldest     int    // where the ring starts, once it is full
}

// Clip returns a Clip that keeps the first head and the last tail bytes.
func (r *Redactor) Clip(head, tail int) *Clip { return &Clip{redactor: r, head: head, tail: tail} }

func (c *Clip) Write(p []byte) (int, error) {
	written := len(p)
	c.total += int64(written)
	c.first, p = fill(c.first, p, c.head+reach)
	c.ring, p = fill(c.ring, p, c.tail+reach)
	for len(p) > 0 {
		n := copy(c.ring[c.oldest:], p)
		c.oldest = (c.oldest + n) % len(c.ring)
		p = p[n:]
	}
	return written, nil
}

// fill appends as much of p as buf has room for within size.
func fill(buf, p []byte, size int) (filled, rest []byte) {
	n := min(size-len(buf), len(p))
	if needed := len(buf) + n; needed > cap(buf) && needed > size/8 {
		buf = slices.Grow(buf, size-len(buf)) // once, where append would leave several times as much garbage
	}
	return append(buf, p[:n]...), p[n:]
}

// Total is the number of bytes written.
func (c *Clip) Total() int64 { return c.total }

// Text is the masked start and end, with a line that says how much was cut between them.
func (c *Clip) Text() (text string, cut bool) { return c.Within(c.head, c.tail) }

// Within is Text for a smaller head and tail than the Clip's own.
func (c *Clip) Within(head, tail int) (text string, cut bool) {
	kept := slices.Concat(c.first, c.ring[c.oldest:], c.ring[:c.oldest])
	omitted := c.total - int64(head+tail)
	if omitted <= 0 {
		return string(c.redactor.scan(kept).window(nil, 0, len(kept))), false
	}
	out := make([]byte, 0, head+tail+64)
	out = c.redactor.scan(kept[:min(head+reach, len(kept))]).window(out, 0, head)
	out = fmt.Appendf(out, "\n[... %d bytes cut ...]\n", omitted)
	end := kept[max(len(kept)-tail-reach, 0):]
	return string(c.redactor.scan(end).window(out, len(end)-tail, len(end))), true
}
