package redact

import (
	"encoding/binary"
	"sync"
)

// A needle is a text that gives a secret away.
type needle struct {
	text string
	// keepFirst and keepLast count the bytes at its ends that are not secret, such as an ellipsis.
	keepFirst, keepLast int
}

// A needleSet finds any number of needles in one pass. Each has at least minSecret bytes.
type needleSet struct {
	byStart map[start][]needle
	// mayStart has the bit of each start's hash set, which spares most places a look in the map.
	mayStart [1 << (hashBits - 6)]uint64
	// beginnings holds what each needle begins with, at every length short of minSecret.
	beginnings func() map[string]bool
}

const hashBits = 18

// A start is the first minSecret bytes of a text.
type start uint64

func startOf(text []byte) start {
	return start(binary.LittleEndian.Uint32(text)) | start(binary.LittleEndian.Uint16(text[4:]))<<32
}

// bit is where a start is in mayStart. The multiplier is 2^64 divided by the golden ratio.
func (s start) bit() (word int, mask uint64) {
	hash := uint64(s) * 0x9e3779b97f4a7c15 >> (64 - hashBits)
	return int(hash >> 6), 1 << (hash & 63)
}

// newNeedleSet returns nil if there is nothing to find.
func newNeedleSet(needles []needle) *needleSet {
	if len(needles) == 0 {
		return nil
	}
	set := &needleSet{byStart: make(map[start][]needle, len(needles))}
	known := make(map[needle]bool, len(needles))
	for _, n := range needles {
		if known[n] {
			continue
		}
		known[n] = true
		key := startOf([]byte(n.text[:minSecret]))
		set.byStart[key] = append(set.byStart[key], n)
		word, mask := key.bit()
		set.mayStart[word] |= mask
	}
	set.beginnings = sync.OnceValue(set.listBeginnings)
	return set
}

func (set *needleSet) listBeginnings() map[string]bool {
	beginnings := map[string]bool{}
	for _, needles := range set.byStart {
		for length := 1; length < minSecret; length++ {
			beginnings[needles[0].text[:length]] = true
		}
	}
	return beginnings
}

// needles notes every needle in the text, overlapping ones too.
func (s *scan) needles(set *needleSet) {
	if set == nil {
		return
	}
	text := s.text
	for at := 0; at+minSecret <= len(text); at++ {
		key := startOf(text[at : at+minSecret])
		if word, mask := key.bit(); set.mayStart[word]&mask != 0 {
			s.needlesAt(at, set.byStart[key])
		}
	}
	if !s.mayGrow {
		return
	}
	for at := max(len(text)-minSecret+1, 0); at < len(text); at++ {
		if set.beginnings()[string(text[at:])] {
			s.unsettle(at)
		}
	}
}

func (s *scan) needlesAt(at int, candidates []needle) {
	rest := s.text[at:]
	for _, n := range candidates {
		switch common := min(len(rest), len(n.text)); {
		case string(rest[:common]) != n.text[:common]:
		case common == len(n.text):
			s.add(at+n.keepFirst, at+common-n.keepLast)
		default:
			s.unsettle(at)
		}
	}
}
