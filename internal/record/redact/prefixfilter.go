package redact

import (
	"encoding/binary"
	"iter"
)

// A prefixFilter is a Bloom filter that skips the places in a text at which none of some strings starts.
// It takes the same time however many strings there are.
type prefixFilter struct {
	prefixMask uint64 // picks the bytes that every string has from a little-endian word
	// hashes has a bit set for the hash of each string's first bytes.
	hashes [1 << (hashBits - 6)]uint64
}

const hashBits = 18

// newPrefixFilter is for strings of at least length bytes, which is at most 7.
func newPrefixFilter(length int) *prefixFilter { return &prefixFilter{prefixMask: 1<<(8*length) - 1} }

// hash multiplies by 2^64 over the golden ratio.
func (s *prefixFilter) hash(word uint64) uint64 {
	return (word & s.prefixMask) * 0x9e3779b97f4a7c15 >> (64 - hashBits)
}

func (s *prefixFilter) add(text string) {
	var word [8]byte
	copy(word[:], text)
	hash := s.hash(binary.LittleEndian.Uint64(word[:]))
	s.hashes[hash/64] |= 1 << (hash % 64)
}

// places yields each place at which a string may start. That includes the last few of any text.
func (s *prefixFilter) places(text []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := s.next(text, 0); at < len(text); at = s.next(text, at+1) {
			if !yield(at) {
				return
			}
		}
	}
}

func (s *prefixFilter) next(text []byte, at int) int {
	for ; at+8 <= len(text); at++ {
		hash := s.hash(binary.LittleEndian.Uint64(text[at : at+8]))
		if s.hashes[hash/64]>>(hash%64)&1 != 0 {
			break
		}
	}
	return at
}
