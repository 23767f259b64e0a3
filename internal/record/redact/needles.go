package redact

import "sync"

// A needle is a text that gives a secret away.
type needle struct {
	text string
	// keepFirst and keepLast count the bytes at its ends that are not secret, such as an ellipsis.
	keepFirst, keepLast int
}

// A needleSet finds any number of needles in one pass. Each has at least minSecret bytes.
type needleSet struct {
	filter *prefixFilter
	// byStart is keyed by a needle's first minSecret bytes.
	byStart map[string][]needle
	// beginnings holds what each needle begins with, at every shorter length.
	beginnings func() map[string]bool
}

// newNeedleSet returns nil if there is nothing to find.
func newNeedleSet(needles []needle) *needleSet {
	if len(needles) == 0 {
		return nil
	}
	set := &needleSet{filter: newPrefixFilter(minSecret), byStart: make(map[string][]needle, len(needles))}
	known := make(map[needle]bool, len(needles))
	for _, n := range needles {
		if known[n] {
			continue
		}
		known[n] = true
		start := n.text[:minSecret]
		set.byStart[start] = append(set.byStart[start], n)
		set.filter.add(start)
	}
	set.beginnings = sync.OnceValue(set.listBeginnings)
	return set
}

func (set *needleSet) listBeginnings() map[string]bool {
	beginnings := map[string]bool{}
	for start := range set.byStart {
		for length := 1; length < minSecret; length++ {
			beginnings[start[:length]] = true
		}
	}
	return beginnings
}

// needles notes every needle in the text, overlapping ones too.
func (s *scan) needles(set *needleSet) {
	if set == nil {
		return
	}
	for at := range set.filter.places(s.text) {
		rest := s.text[at:]
		if len(rest) < minSecret {
			if s.mayGrow && set.beginnings()[string(rest)] {
				s.unsettle(at)
			}
			continue
		}
		for _, n := range set.byStart[string(rest[:minSecret])] {
			if s.has(at, n.text) {
				s.add(at+n.keepFirst, at+len(n.text)-n.keepLast)
			}
		}
	}
}
