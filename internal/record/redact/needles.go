package redact

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"
)

// A needle is a text that gives a secret away.
type needle struct {
	text string
	// keepFirst and keepLast count the bytes at its ends that are not secret, such as an ellipsis.
	keepFirst, keepLast int
}

// An entry is a needle in a sorted list. Any number may share a start, so such a list is searched by halves.
type entry struct {
	needle
	// prefixes are the indexes of those that it begins with, the shortest first and its own last.
	prefixes []int32
}

// A needleSet finds any number of needles in one pass. Each has at least minSecret bytes.
type needleSet struct {
	filter *prefixFilter
	// byStart is keyed by a needle's first minSecret bytes.
	byStart map[string][]entry
	// beginnings holds what each needle begins with, at every shorter length.
	beginnings func() map[string]bool
}

// newNeedleSet returns nil if there is nothing to find.
func newNeedleSet(needles []needle) *needleSet {
	if len(needles) == 0 {
		return nil
	}
	set := &needleSet{filter: newPrefixFilter(minSecret), byStart: make(map[string][]entry, len(needles))}
	slices.SortFunc(needles, func(a, b needle) int {
		return cmp.Or(strings.Compare(a.text, b.text), a.keepFirst-b.keepFirst, a.keepLast-b.keepLast)
	})
	for _, n := range slices.Compact(needles) {
		start := n.text[:minSecret]
		list := set.byStart[start]
		var prefixes []int32
		if len(list) > 0 {
			prefixes = prefixesOf(list, len(list)-1, []byte(n.text))
		}
		set.byStart[start] = append(list, entry{n, append(slices.Clip(prefixes), int32(len(list)))})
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
		s.needlesAt(at, set.byStart[string(rest[:minSecret])])
	}
}

// needlesAt notes those of a sorted list that are at a place.
func (s *scan) needlesAt(at int, list []entry) {
	rest := s.text[at:]
	next := sort.Search(len(list), func(i int) bool {
		return list[i].text > string(rest[:min(len(rest), len(list[i].text))])
	})
	if next < len(list) {
		s.has(at, list[next].text) // the text may end partway through it
	}
	if next == 0 {
		return
	}
	for _, i := range slices.Backward(prefixesOf(list, next-1, rest)) {
		n := list[i]
		s.add(at+n.keepFirst, at+len(n.text)-n.keepLast)
		if n.keepFirst == 0 && n.keepLast == 0 {
			return // it covers the shorter ones
		}
	}
}

// prefixesOf returns the entries that text begins with, given the last one that does not sort after it.
func prefixesOf(list []entry, last int, text []byte) []int32 {
	candidates := list[last].prefixes
	return candidates[:sort.Search(len(candidates), func(i int) bool {
		prefix := list[candidates[i]].text
		return len(prefix) > len(text) || string(text[:len(prefix)]) != prefix
	})]
}
