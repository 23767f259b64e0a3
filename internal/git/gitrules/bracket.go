package gitrules

import (
	"math"
	"strings"
)

type byteSet [4]uint64

var anyByte = byteSet{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}

func (s *byteSet) has(b byte) bool { return s[b/64]&(1<<(b%64)) != 0 }

func (s *byteSet) add(first, last byte) {
	for b := int(first); b <= int(last); b++ {
		s[b/64] |= 1 << (b % 64)
	}
}

func (s *byteSet) invert() {
	for i := range s {
		s[i] = ^s[i]
	}
}

// classes spells each [:class:] as ranges, with the first and the last byte of each.
var classes = map[string][]string{
	"alnum":  {"09", "AZ", "az"},
	"alpha":  {"AZ", "az"},
	"blank":  {"  ", "\t\t"},
	"cntrl":  {"\x00\x1f", "\x7f\x7f"},
	"digit":  {"09"},
	"graph":  {"!~"},
	"lower":  {"az"},
	"print":  {" ~"},
	"punct":  {"!/", ":@", "[`", "{~"},
	"space":  {"  ", "\t\n", "\r\r"},
	"upper":  {"AZ"},
	"xdigit": {"09", "AF", "af"},
}

// readBracket reads a [...] at the start of pattern. The length is 0 if it is malformed.
func readBracket(pattern string) (*byteSet, int) {
	set := &byteSet{}
	rest := pattern[1:]
	negated := strings.HasPrefix(rest, "!") || strings.HasPrefix(rest, "^")
	if negated {
		rest = rest[1:]
	}
	fromClose := pattern // what is left from the next ] on, which is looked for only once
	// The first member may be a ] itself.
	for rest != "" {
		if len(fromClose) > len(rest) {
			at := strings.IndexByte(rest, ']')
			if at < 0 {
				break
			}
			fromClose = rest[at:]
		}
		rest = set.addMember(rest, len(rest)-len(fromClose))
		if after, closed := strings.CutPrefix(rest, "]"); closed {
			if negated {
				set.invert()
			}
			return set, len(pattern) - len(after)
		}
	}
	return nil, 0
}

// addMember adds a class, a range or a byte, and returns what follows it. That is empty after a mistake.
// The first ] of text is at closeAt.
func (s *byteSet) addMember(text string, closeAt int) string {
	if name, isClass := className(text[:closeAt]); isClass {
		ranges, known := classes[name]
		if !known {
			return ""
		}
		for _, ends := range ranges {
			s.add(ends[0], ends[1])
		}
		return text[closeAt+1:]
	}
	first, rest := cutByte(text)
	s.add(first, first)
	if len(rest) < 2 || rest[0] != '-' || rest[1] == ']' {
		return rest
	}
	last, rest := cutByte(rest[1:])
	s.add(first, last)
	return rest
}

// className reads "[:name:".
func className(text string) (string, bool) {
	inner, opens := strings.CutPrefix(text, "[:")
	name, closes := strings.CutSuffix(inner, ":")
	return name, opens && closes
}

func cutByte(text string) (byte, string) {
	if text[0] == '\\' && len(text) > 1 {
		return text[1], text[2:]
	}
	return text[0], text[1:]
}
