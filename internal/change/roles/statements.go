package roles

import (
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// maxNesting bounds the blocks that are searched for tests.
const maxNesting = 16

// A syntax is a language of statements and brackets, some of whose statements are the judge.
type syntax struct {
	// literalLength is the length of the comment or string that a text starts with, or 0.
	literalLength func(text string) (length int, isComment bool)
	// enders end a statement, outside its brackets.
	enders string
	// isJudge and isBlock are given a statement without comments, up to its first brace.
	isJudge, isBlock func(head string) bool
	// name finds in a head what tells the statement from its neighbours.
	name lazy.Pattern
}

var (
	gradleLiteral = lazy.Regexp(`^(?:(//.*|/\*(?s:.*?)(?:\*/|\z))|"""(?s:.*?)(?:"""|\z)|'''(?s:.*?)(?:'''|\z)|` +
		`"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?)`)
	gradleJudge = lazy.Regexp(`^(?:project\.)?(?:(?:test|check|testing|testOptions|[a-z]\w*Test)\b|` +
		`(?:tasks?|gradle)\b.*(?:\btest\b|Test\b))`)
	gradleSyntax = syntax{
		literalLength: literals(gradleLiteral),
		enders:        "\n;",
		isJudge:       gradleJudge().MatchString,
		isBlock:       func(head string) bool { return head != "dependencies" },
		name:          lazy.Regexp(`^[^=]*`),
	}

	cmakeLiteral = lazy.Regexp(`^(?:(#\[=*\[(?s:.*?)(?:\]=*\]|\z)|#.*)|"(?:[^"\\]|\\(?s:.))*"?|'[^'\n]*')`)
	cmakeJudge   = lazy.Regexp(`(?i)(?:\b|_)[cg]?test(?:s|ing)?(?:\b|_)|NDEBUG`)
	// cmakeCode are the statements that come in pairs, or that name dependencies or the product's sources.
	cmakeCode = lazy.Regexp(`^(?i:(?:end|else)?(?:if|foreach|while|function|macro)|else|elif|project|` +
		`add_library|find_package|FetchContent_\w+)\b`)
	// cmakeSyntax serves for Meson too.
	cmakeSyntax = syntax{
		literalLength: literals(cmakeLiteral),
		enders:        "\n",
		isJudge: func(head string) bool {
			return cmakeJudge().MatchString(head) && !cmakeCode().MatchString(head)
		},
		name: lazy.Regexp(`^\w*\W*(?:NAME )?[^ ,)]*`),
	}
)

// literals reads by a pattern whose first group matches the comments.
func literals(pattern lazy.Pattern) func(string) (int, bool) {
	return func(text string) (int, bool) {
		if strings.IndexByte(`/#"'`, text[0]) < 0 {
			return 0, false
		}
		at := pattern().FindStringSubmatchIndex(text)
		if at == nil {
			return 0, false
		}
		return at[1], at[2] >= 0
	}
}

// A source is a text with two copies of the same length: one without its comments, and one without its strings too.
type source struct {
	syntax
	outline
	uncommented, bare string
}

func (s syntax) cut(text string) (outline, error) {
	uncommented := []byte(text)
	bare := []byte(text)
	for i := 0; i < len(text); {
		length, isComment := s.literalLength(text[i:])
		for j := i; j < i+length; j++ {
			bare[j] = '_'
			if isComment {
				bare[j] = ' '
				uncommented[j] = ' '
			}
		}
		i += max(length, 1)
	}
	src := source{s, outline{text: text, anchors: map[string]int{}}, string(uncommented), string(bare)}
	err := src.block("", 0, len(text), 0)
	return src.outline, err
}

// block outlines the statements between two offsets. A piece includes the comments and blank lines before it.
func (s *source) block(name string, start, end, depth int) error {
	s.anchors[name] = end
	start = s.afterPreamble(start, end)
	for start < end {
		next, brace, err := s.statement(start, end)
		if err != nil {
			return err
		}
		head := strings.Join(strings.Fields(s.uncommented[start:min(brace, next)]), " ")
		switch {
		case s.isJudge(head):
			s.pieces = append(s.pieces, piece{label{name, s.name().FindString(head)}, start, next})
		case brace < next && depth < maxNesting && len(head) <= maxSuite && s.isBlock != nil && s.isBlock(head):
			closing := brace + strings.LastIndexByte(s.bare[brace:next], '}')
			inner := name + "{" + s.name().FindString(head)
			if err := s.block(inner, s.lineEnd(brace+1, closing), s.lineStart(closing, brace+1), depth+1); err != nil {
				return err
			}
		}
		start = next
	}
	return nil
}

// afterPreamble skips what belongs to a block and not to its first statement: comments, and Rust's inner attributes.
func (s *source) afterPreamble(start, end int) int {
	return start + len(preamble().FindString(s.bare[start:end]))
}

var preamble = lazy.Regexp(`^(?:[ \t\r]*\n|[ \t]*#!\[[^\]]*\])*`)

// statement finds the end of the first statement from start, and its first outer brace, which is end if it has none.
func (s *source) statement(start, end int) (next, brace int, err error) {
	brace = end
	depth := 0
	hasBegun := false
	for i := start; i < end; i++ {
		c := s.bare[i]
		switch c {
		case '(', '[', '{':
			if c == '{' && depth == 0 && s.isBlock != nil {
				brace = min(brace, i)
			}
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth < 0 {
			return 0, 0, errSyntax
		}
		hasBegun = hasBegun || c > ' '
		if depth > 0 || !hasBegun {
			continue
		}
		if c == '\n' && strings.Contains(s.enders, "\n") {
			return i + 1, brace, nil
		}
		// In Rust a brace ends an item, but for one such as use a::{b};
		goesOn := c == '}' && strings.HasPrefix(s.bare[i+1:end], ";")
		if strings.IndexByte(s.enders, c) >= 0 && !goesOn {
			return s.lineEnd(i+1, end), brace, nil
		}
	}
	if depth > 0 {
		return 0, 0, errSyntax
	}
	return end, brace, nil
}

// lineEnd moves an offset past the end of its line, if only blanks and comments are in between.
func (s *source) lineEnd(at, limit int) int {
	rest := strings.TrimLeft(s.bare[at:limit], " \t\r")
	if strings.HasPrefix(rest, "\n") {
		return limit - len(rest) + 1
	}
	return at
}

// lineStart moves an offset back to the start of its line, if only blanks are in between.
func (s *source) lineStart(at, limit int) int {
	before := strings.TrimRight(s.text[limit:at], " \t")
	if start := limit + len(before); strings.HasSuffix(s.bare[limit:start], "\n") {
		return start
	}
	return at
}
