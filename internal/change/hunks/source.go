package hunks

import (
	"cmp"
	"hash/maphash"
	"strings"
)

// A source is one side of a changed file.
type source struct {
	text  string
	lines []*line
}

// A line is a line that holds code. One with a long string spans all the lines of the string.
type line struct {
	number     int
	start, end int // offsets in the file, with the indentation and the line's end
	tokens     []token
	// code is the line without comments and formatting. That of several lines is the same however they are wrapped.
	code string
	// continues says that the line is not the first of its statement.
	continues bool

	// The structure is read from the indentation, which serves in any language.
	indent   int
	next     *line
	parent   *line
	opener   *line  // for a line that closes a block, or that goes on with it as else does
	function *line  // the header of the outermost function that the line is in, or is
	defines  string // the name of the function whose header this is
	imports  bool
	// context is a hash of the kinds of block and the number of brackets that are open where the line begins.
	context uint64
}

// clauses are the words that close a block or go on with it.
var clauses = []string{
	"else", "elif", "elsif", "elseif", "except", "catch", "rescue", "finally", "ensure", "end", "fi", "done",
	"esac", "{",
}

var contextSeed = maphash.MakeSeed()

func (l *line) first() token { return l.tokens[0] }
func (l *line) last() token  { return l.tokens[len(l.tokens)-1] }

func parse(lang *language, text string) *source {
	split := splitLines
	if lang.lineComment == "" {
		split = plainLines
	}
	s := &source{text: text}
	var blocks []*line // the lines that enclose the next
	brackets := 0
	previous := &line{tokens: []token{{text: ";"}}}
	for _, l := range split(lang, text) {
		l.continues = wraps(previous.last(), l.first())
		if lang.indented {
			l.continues = brackets > 0 || previous.last().is(`\`)
		}
		if lang.indented && !l.continues && isDocstring(l.tokens) {
			continue
		}
		if lang.indented && l.continues && len(blocks) > 0 {
			l.parent = blocks[len(blocks)-1]
		} else {
			blocks = enclose(blocks, l)
		}
		l.classify()
		l.context = contextOf(l, brackets)
		for _, t := range l.tokens {
			brackets = max(0, brackets+t.nesting())
		}
		previous.next = l
		previous = l
		s.lines = append(s.lines, l)
	}
	s.normalize(lang)
	return s
}

func contextOf(l *line, brackets int) uint64 {
	context := struct {
		outer    uint64
		keyword  string
		brackets int
	}{brackets: brackets}
	if outer := cmp.Or(l.opener, l.parent); outer != nil {
		context.outer = outer.context
		context.keyword = outer.first().text[:min(len(outer.first().text), len("function"))]
	}
	return maphash.Comparable(contextSeed, context)
}

// plainLines are the lines of a file in no known language. Blank ones count too.
func plainLines(lang *language, text string) []*line {
	var lines []*line
	at := 0
	for raw := range strings.Lines(text) {
		l := &line{number: len(lines) + 1, start: at, end: at + len(raw), tokens: lang.tokenize(raw)}
		l.indent = len(raw) - len(strings.TrimLeft(raw, " \t"))
		if len(l.tokens) == 0 {
			l.tokens = []token{{}}
			l.indent = len(text) // it ends no block
		}
		for i := range l.tokens {
			l.tokens[i].start += at
		}
		lines = append(lines, l)
		at = l.end
	}
	return lines
}

func splitLines(lang *language, text string) []*line {
	tokens := lang.tokenize(text)
	var lines []*line
	number, counted := 1, 0
	for len(tokens) > 0 {
		n := 1
		for n < len(tokens) && !strings.Contains(text[tokens[n-1].end():tokens[n].start], "\n") {
			n++
		}
		l := &line{tokens: tokens[:n]}
		tokens = tokens[n:]
		before := text[:l.first().start]
		l.start = len(strings.TrimRight(before, " \t"))
		l.indent = len(before) - l.start
		l.end = l.last().end()
		// A comment that goes on past the line's end stays whole.
		if rest := text[l.end:][:lineSize(text[l.end:])]; strings.Count(rest, "/*") <= strings.Count(rest, "*/") {
			l.end = min(len(text), l.end+len(rest)+1)
		}
		number += strings.Count(before[counted:], "\n")
		counted = len(before)
		l.number = number
		lines = append(lines, l)
	}
	return lines
}

// wraps says whether a statement goes on across the line break between two tokens.
func wraps(last, first token) bool {
	return last.is(`\`, "(", "[", ",", ".", "=", ":=", "=>", "&&", "||", "+", "-", "==", "!=") ||
		(first.is(")", "]", ".", "?.", "?", ":", "&&", "||", "{") && !last.is("return"))
}

func isDocstring(tokens []token) bool {
	if len(tokens) == 2 && tokens[0].is("r", "u") {
		tokens = tokens[1:]
	}
	return len(tokens) == 1 && tokens[0].kind == literal && tokens[0].text[0] != '#'
}

// enclose puts a line in its block, and returns the lines that may enclose the next.
func enclose(blocks []*line, l *line) []*line {
	for len(blocks) > 0 && blocks[len(blocks)-1].indent >= l.indent {
		if l.first().nesting() < 0 || l.first().is(clauses...) {
			l.opener = blocks[len(blocks)-1]
		}
		blocks = blocks[:len(blocks)-1]
	}
	if len(blocks) > 0 {
		l.parent = blocks[len(blocks)-1]
	}
	return append(blocks, l)
}

// normalize sets the code of each line.
func (s *source) normalize(lang *language) {
	var commas []int // how many each open bracket holds
	for i, l := range s.lines {
		if lang.lineComment == "" {
			l.code = s.text[l.start:l.end]
			continue
		}
		if !lang.freeForm {
			l.code = strings.ReplaceAll(s.text[l.first().start:l.last().end()], "\r\n", "\n") + "\n"
			continue
		}
		var code strings.Builder
		switch {
		case l.continues:
		case lang.indented:
			code.WriteString("\n" + s.text[l.start:l.first().start])
		case i > 0 && !s.lines[i-1].last().is("{", ";") && !l.first().is("}"):
			code.WriteString("\n")
		}
		for j, t := range l.tokens {
			switch top := len(commas) - 1; {
			case t.nesting() > 0:
				commas = append(commas, 0)
			case t.nesting() < 0 && top >= 0:
				commas = commas[:top]
			case t.is(",") && top >= 0:
				commas[top]++
				trails := j == len(l.tokens)-1 && i+1 < len(s.lines) && s.lines[i+1].first().nesting() < 0
				// A lone comma can make a tuple.
				if trails && (commas[top] > 1 || lang == golang) {
					continue
				}
			}
			code.WriteString("\x00" + lang.spelling(t))
		}
		l.code = code.String()
	}
}

// spelling is a token's text, without the choices that a formatter makes.
func (l *language) spelling(t token) string {
	if t.kind != literal {
		return t.text
	}
	eitherQuote := l.indented || l.regexps
	if eitherQuote && strings.Count(t.text, "'") == 2 && t.text[0] == '\'' && !strings.Contains(t.text, `"`) {
		return strings.ReplaceAll(t.text, "'", `"`)
	}
	return strings.ReplaceAll(t.text, "\r\n", "\n")
}
