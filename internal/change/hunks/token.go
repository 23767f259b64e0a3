package hunks

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

type tokenKind int

const (
	symbol tokenKind = iota
	word
	number
	literal // a string, or anything else in which every byte counts
	comment
)

type token struct {
	kind  tokenKind
	text  string
	start int // the offset in the file
}

func (t token) end() int { return t.start + len(t.text) }

func (t token) is(texts ...string) bool { return slices.Contains(texts, t.text) }

// nesting is 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func (t token) nesting() int {
	switch t.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

var operators = []string{
	"===", "!==", "...", "<<=", ">>=", "**=", "//=", "&&=", "||=", "??=", ">>>", "==", "!=", "<=", ">=", "&&",
	"||", "++", "--", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", ":=", "::", "->", "<-", "=>", "<<",
	">>", "**", "//", "??", "?.", "..", "&^",
}

var (
	character     = lazy.Regexp(`^'(\\.|[^\\\n])'`)
	regexpLiteral = lazy.Regexp(`^/(\\.|\[(\\.|[^\]\\\n])*\]?|[^/\\\n\[])*/?`)
)

// tokenize splits a file into tokens, without its comments. What it is unsure of counts as code.
func (l *language) tokenize(text string) []token {
	// In a file that uses cgo, comments hold C.
	keepComments := l == golang && strings.Contains(text, `import "C"`)
	var tokens []token
	var previous token
	at := len(text) - len(strings.TrimPrefix(text, "\ufeff"))
	for at < len(text) {
		if isSpace(text[at]) {
			at++
			continue
		}
		spaced := at == 0 || at > previous.end()
		kind, size := l.scan(text[at:], previous, spaced)
		next := token{kind: kind, text: strings.TrimRight(text[at:at+size], "\r"), start: at}
		at += size
		if kind == comment {
			if !keepComments && !directive().MatchString(next.text) && !mayHoldCode().MatchString(next.text) {
				continue
			}
			next.kind = literal
		}
		tokens = append(tokens, next)
		previous = next
	}
	return tokens
}

// scan returns the kind and the size of the token with which rest begins.
func (l *language) scan(rest string, previous token, spaced bool) (tokenKind, int) {
	switch {
	// Without a space before it, this may be the middle of a URL in markup, or of a shell's `$#`.
	case l.lineComment != "" && strings.HasPrefix(rest, l.lineComment) && (spaced || previous.is(";")):
		return comment, lineSize(rest)
	case l.blockComments && strings.HasPrefix(rest, "/*") && (spaced || previous.is("(", "{", ",", ";", ")")):
		if size := strings.Index(rest[2:], "*/"); size >= 0 {
			return comment, size + len("/**/")
		}
		return literal, len(rest)
	case l.preprocessor && rest[0] == '#':
		return literal, l.stringSize(rest, 1, "\n", false)
	}
	if size := l.literalSize(rest, previous); size > 0 {
		return literal, size
	}
	if isWordByte(rest[0]) {
		size := 1
		for size < len(rest) && isWordByte(rest[size]) {
			size++
		}
		if '0' <= rest[0] && rest[0] <= '9' {
			return number, size
		}
		return word, size
	}
	for _, operator := range operators {
		if strings.HasPrefix(rest, operator) {
			return symbol, len(operator)
		}
	}
	return symbol, 1
}

// literalSize returns the size of the string, character or regular expression with which rest begins, or 0.
func (l *language) literalSize(rest string, previous token) int {
	if l.rawString != nil {
		head := rest[:min(len(rest), 300)]
		if match := l.rawString().FindStringSubmatchIndex(head); match != nil {
			if l.rawEnd == "" {
				return len(rest) - len(afterHeredoc(rest, string(l.rawString().ExpandString(nil, "$1$2", head, match))))
			}
			_, after, _ := strings.Cut(rest[match[1]:], string(l.rawString().ExpandString(nil, l.rawEnd, head, match)))
			return len(rest) - len(after)
		}
	}
	for _, quote := range l.longQuotes {
		if strings.HasPrefix(rest, quote) {
			return l.stringSize(rest, len(quote), quote, true)
		}
	}
	if slices.Contains(l.quotes, rest[:1]) {
		return l.stringSize(rest, 1, rest[:1], false)
	}
	followsValue := (previous.kind != symbol && !previous.is("return", "case", "when")) || previous.is(")", "]", "<")
	switch {
	case rest[0] == '\'':
		return len(character().FindString(rest[:min(len(rest), 8)]))
	case rest[0] == '/' && l.regexps && !followsValue:
		return len(regexpLiteral().FindString(rest))
	}
	return 0
}

// stringSize returns the size of a string with escapes, whose contents begin at from.
func (l *language) stringSize(rest string, from int, quote string, long bool) int {
	braces := 0 // those that are open in an interpolation
	for i := from; i < len(rest); i++ {
		switch {
		case strings.HasPrefix(rest[i:], "\\\r\n"):
			i += 2
		case rest[i] == '\\':
			i++
		case rest[i] == '\n' && !long:
			return i
		case braces > 0:
			braces += strings.Count(rest[i:i+1], "{") - strings.Count(rest[i:i+1], "}")
		case long && l.interpolation != "" && strings.HasPrefix(rest[i:], l.interpolation):
			braces++
			i += len(l.interpolation) - 1
		case strings.HasPrefix(rest[i:], quote):
			return i + len(quote)
		}
	}
	return len(rest)
}

// afterHeredoc returns what follows the line that holds only the delimiter.
func afterHeredoc(rest, delimiter string) string {
	at := 0
	for text := range strings.Lines(rest) {
		if strings.Trim(text, " \t\r\n;,)") == delimiter {
			return rest[at+lineSize(text):]
		}
		at += len(text)
	}
	return ""
}

func lineSize(text string) int {
	first, _, _ := strings.Cut(text, "\n")
	return len(first)
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' }

func isWordByte(b byte) bool {
	return b == '_' || b == '$' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}
