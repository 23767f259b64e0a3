package tomledit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A layout says where things lie in a document, by the id of their paths.
type layout struct {
	// tables are the root, and those with a header or with braces.
	tables map[string]*table
	// dotted are the tables that dotted keys made.
	dotted map[string]bool
	values map[string]value
}

type table struct {
	inline bool
	empty  bool
	// end is where another key would go.
	end int
}

type value struct {
	start int
	end   int
	// lastItemEnd is zero unless the value is an array that ends with a string.
	lastItemEnd int
}

// id spells a path so that the id of a table starts the id of all that is in it.
func id(path []string) string {
	var quoted strings.Builder
	for _, key := range path {
		quoted.WriteString(strconv.Quote(key))
	}
	return quoted.String()
}

// A scanner makes a layout in one pass.
type scanner struct {
	layout
	text string
	// lengths counts the tables of each [[array]] so far.
	lengths map[string]int
}

func scan(text string) (layout, error) {
	current := &table{}
	s := scanner{text: text, lengths: map[string]int{}}
	s.layout = layout{tables: map[string]*table{"": current}, dotted: map[string]bool{}, values: map[string]value{}}
	var path []string
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			s.keyValue(path, node)
			current.end = endOfLine(text, endOf(node))
			continue
		}
		keys, keysEnd := keysOf(node)
		path = s.header(keys, node.Kind == unstable.ArrayTable)
		current = &table{end: endOfLine(text, keysEnd)}
		s.tables[id(path)] = current
	}
	return s.layout, parser.Error()
}

// header returns the path of the table that a header opens. An array on the way means its last table.
func (s *scanner) header(keys []string, addsToArray bool) []string {
	var path []string
	for i, key := range keys {
		path = append(path, key)
		if addsToArray && i == len(keys)-1 {
			s.lengths[id(path)]++
		}
		if length := s.lengths[id(path)]; length > 0 {
			path = append(path, strconv.Itoa(length-1))
		}
	}
	return path
}

func (s *scanner) keyValue(path []string, node *unstable.Node) {
	keys, keysEnd := keysOf(node)
	for i := 1; i < len(keys); i++ {
		s.dotted[id(slices.Concat(path, keys[:i]))] = true
	}
	path = slices.Concat(path, keys)
	found := value{
		start: len(s.text) - len(strings.TrimLeft(s.text[keysEnd:], " \t=")),
		end:   endOf(node),
	}
	switch content := node.Value(); content.Kind {
	case unstable.InlineTable:
		s.inlineTable(path, content)
	case unstable.Array:
		found.lastItemEnd = s.array(path, content)
	default:
	}
	s.values[id(path)] = found
}

func (s *scanner) array(path []string, node *unstable.Node) (lastItemEnd int) {
	index := 0
	for items := node.Children(); items.Next(); index++ {
		item := items.Node()
		if item.Kind == unstable.InlineTable {
			s.inlineTable(slices.Concat(path, []string{strconv.Itoa(index)}), item)
		}
		if item.Kind == unstable.String {
			lastItemEnd = endOf(item)
		}
	}
	return lastItemEnd
}

func (s *scanner) inlineTable(path []string, node *unstable.Node) {
	found := &table{inline: true, empty: true, end: int(node.Raw.Offset) + len("{")}
	s.tables[id(path)] = found
	for pairs := node.Children(); pairs.Next(); {
		s.keyValue(path, pairs.Node())
		found.empty = false
		found.end = endOf(pairs.Node())
	}
}

func keysOf(node *unstable.Node) (keys []string, end int) {
	for parts := node.Key(); parts.Next(); {
		keys = append(keys, string(parts.Node().Data))
		end = endOf(parts.Node())
	}
	return keys, end
}

func endOf(node *unstable.Node) int { return int(node.Raw.Offset + node.Raw.Length) }

// endOfLine is where the line after the one at offset starts.
func endOfLine(text string, offset int) int {
	if length := strings.IndexByte(text[offset:], '\n'); length >= 0 {
		return offset + length + 1
	}
	return len(text)
}
