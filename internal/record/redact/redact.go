// Package redact masks secrets in text. The result does not depend on how a stream is split into
// writes, and no part of a secret survives where the text is cut.
//
// It guards against accidents. A program that holds a secret can always encode it in a new way.
package redact

import (
	"cmp"
	"slices"
)

// Mask stands where a secret was.
const Mask = "[REDACTED]"

// reach is more than the length of any match, so text this far from a position decides its fate.
const reach = maxKey + 1024

// A Redactor knows the secrets of one environment.
type Redactor struct {
	secrets []string
	needles func() *needleSet // made on first use
	// These are nil unless it knows a checkout's secrets too.
	trusted *Redactor
	names   *nameTable
}

type span struct{ start, end int }

// A scan is the secrets found in a text.
type scan struct {
	text  []byte
	spans []span // in order and disjoint once merged
	// mayGrow is true for a stream, and only then is settled of use.
	mayGrow bool
	// settled is how much of text keeps its fate whatever is appended.
	settled int
}

// scan finds the secrets in a text that is complete.
func (r *Redactor) scan(text []byte) *scan { return r.find(&scan{text: text}) }

// scanSoFar finds the secrets in a text that may go on.
func (r *Redactor) scanSoFar(text []byte) *scan {
	return r.find(&scan{text: text, mayGrow: true, settled: len(text)})
}

func (r *Redactor) find(s *scan) *scan {
	s.needles(r.needles())
	s.shapes()

	found := s.spans
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	s.spans = found[:0]
	for _, next := range found {
		s.add(next.start, next.end)
	}
	return s
}

// add notes a secret, as part of the previous one if they overlap.
func (s *scan) add(start, end int) {
	if n := len(s.spans) - 1; n >= 0 && s.spans[n].start <= start && start < s.spans[n].end {
		s.spans[n].end = max(s.spans[n].end, end)
		return
	}
	s.spans = append(s.spans, span{start, end})
}

// unsettle notes that more text could change the fate of what starts at i.
func (s *scan) unsettle(i int) { s.settled = min(s.settled, i) }

// has reports whether wanted is at a place in the text. If the text ends partway through it, the place
// is unsettled.
func (s *scan) has(at int, wanted string) bool {
	rest := s.text[at:]
	if len(rest) >= len(wanted) {
		return string(rest[:len(wanted)]) == wanted
	}
	if string(rest) == wanted[:len(rest)] {
		s.unsettle(at)
	}
	return false
}

// window appends text[from:to] to out, with a Mask for each secret that starts in it and nothing
// for the rest of one that started earlier.
func (s *scan) window(out []byte, from, to int) []byte {
	for _, secret := range s.spans {
		if secret.end <= from || secret.start >= to {
			continue
		}
		if secret.start >= from {
			out = append(out, s.text[from:secret.start]...)
			out = append(out, Mask...)
		}
		from = min(secret.end, to)
	}
	return append(out, s.text[from:to]...)
}

// String masks the secrets in text.
func (r *Redactor) String(text string) string { return r.Head(text, len(text)) }

// Head is the first n bytes of text, masked.
func (r *Redactor) Head(text string, n int) string {
	if len(text) < minSecret {
		return text[:min(n, len(text))]
	}
	s := r.scan([]byte(text[:min(n+reach, len(text))]))
	return string(s.window(nil, 0, min(n, len(text))))
}
