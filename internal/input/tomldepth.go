package input

import (
	"fmt"
	"strings"
)

// These are checked before decoding. The decoder has no limits of its own. Its cost grows with the
// square of the depth, and it keeps each key spelled out from the top of the document.
const (
	maxDepth    = 32
	maxKeyBytes = 1 << 10
)

// A level is how far into a document a place is.
type level struct {
	// depth counts a table's header, dotted keys and brackets together.
	depth int
	// keyBytes is the length of all the keys that lead there.
	keyBytes int
}

func (l level) check() error {
	if l.depth > maxDepth {
		return fmt.Errorf("nested deeper than the limit of %d", maxDepth)
	}
	if l.keyBytes > maxKeyBytes {
		return fmt.Errorf("a key, with those of its tables, is longer than the limit of %s", Size(maxKeyBytes))
	}
	return nil
}

// furthest is the most that a document reaches of each measure. It stops once one is past its limit.
func furthest(text string) level {
	n := nesting{inKey: true}
	var most level
	for text != "" && most.check() == nil {
		length := max(stringOrComment(text), 1)
		n.read(text[:length])
		most.depth = max(most.depth, n.at.depth)
		most.keyBytes = max(most.keyBytes, n.at.keyBytes)
		text = text[length:]
	}
	return most
}

// A nesting is what surrounds a place in a document.
type nesting struct {
	at       level
	table    level // that of the last header
	open     []bracket
	inHeader bool
	inKey    bool
}

// A bracket starts an array or an inline table.
type bracket struct {
	isTable bool
	inside  level
}

// read takes a string, a comment or any one byte.
func (n *nesting) read(token string) {
	c := token[0]
	outermost := len(n.open) == 0
	switch {
	case c == '\n' && outermost:
		*n = nesting{at: n.table, table: n.table, inKey: true}
	case strings.IndexByte("# \t\r\n", c) >= 0:
	case n.inHeader:
		n.readInHeader(token)
	case c == '[' && outermost && n.inKey:
		*n = nesting{inHeader: true}
		n.readInHeader(token)
	case c == '[' || c == '{':
		n.at.depth++
		n.inKey = c == '{'
		n.open = append(n.open, bracket{isTable: c == '{', inside: n.at})
	case (c == ']' || c == '}') && !outermost:
		n.at.depth = n.open[len(n.open)-1].inside.depth - 1
		n.inKey = false
		n.open = n.open[:len(n.open)-1]
	case c == ',' && !outermost:
		n.at = n.open[len(n.open)-1].inside
		n.inKey = n.open[len(n.open)-1].isTable
	case c == '=':
		n.inKey = false
	case c == '.' && n.inKey:
		n.at.depth++
	case n.inKey:
		n.at.keyBytes += len(token)
	}
}

func (n *nesting) readInHeader(token string) {
	switch token {
	case "[", ".":
		n.at.depth++
	case "]":
	default:
		n.at.keyBytes += len(token)
	}
	n.table = n.at
}

// stringOrComment is the length of the string or comment that text starts with, or 0.
func stringOrComment(text string) int {
	switch text[0] {
	case '#':
		comment, _, _ := strings.Cut(text, "\n")
		return len(comment)
	case '"', '\'':
		return stringLength(text)
	}
	return 0
}

func stringLength(text string) int {
	quote := text[:1]
	delimiter := quote
	if triple := quote + quote + quote; strings.HasPrefix(text, triple) {
		delimiter = triple
	}
	for i := len(delimiter); i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote == `"`:
			i++
		case strings.HasPrefix(text[i:], delimiter) && delimiter == quote:
			return i + 1
		case strings.HasPrefix(text[i:], delimiter):
			// A string of several lines may end in quotes of its own.
			return len(text) - len(strings.TrimLeft(text[i:], quote))
		}
	}
	return len(text)
}
