package input

import "strings"

// maxDepth is checked before decoding. The decoder has no limit of its own, and its cost grows with
// the square of the depth.
const maxDepth = 32

// tomlDepth is how deep a document's tables and arrays nest, counting a table's header, dotted keys
// and brackets together. It stops counting past maxDepth.
func tomlDepth(text string) int {
	n := nesting{inKey: true}
	deepest := 0
	for text != "" && deepest <= maxDepth {
		if length := stringOrComment(text); length > 0 {
			text = text[length:]
			continue
		}
		n.read(text[0])
		deepest = max(deepest, n.depth)
		text = text[1:]
	}
	return deepest
}

// A nesting is what surrounds a place in a document.
type nesting struct {
	depth      int
	tableDepth int // that of the last header
	open       []bracket
	inHeader   bool
	inKey      bool
}

// A bracket starts an array or an inline table.
type bracket struct {
	isTable bool
	depth   int // of what is directly inside it
}

func (n *nesting) read(c byte) {
	outermost := len(n.open) == 0
	switch {
	case c == '\n' && outermost:
		*n = nesting{depth: n.tableDepth, tableDepth: n.tableDepth, inKey: true}
	case n.inHeader:
		if c == '[' || c == '.' {
			n.depth++
			n.tableDepth++
		}
	case c == '[' && outermost && n.inKey:
		*n = nesting{depth: 1, tableDepth: 1, inHeader: true}
	case c == '[' || c == '{':
		n.depth++
		n.inKey = c == '{'
		n.open = append(n.open, bracket{isTable: c == '{', depth: n.depth})
	case (c == ']' || c == '}') && !outermost:
		n.depth = n.open[len(n.open)-1].depth - 1
		n.inKey = false
		n.open = n.open[:len(n.open)-1]
	case c == ',' && !outermost:
		n.depth = n.open[len(n.open)-1].depth
		n.inKey = n.open[len(n.open)-1].isTable
	case c == '.' && n.inKey:
		n.depth++
	case c == '=':
		n.inKey = false
	}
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
